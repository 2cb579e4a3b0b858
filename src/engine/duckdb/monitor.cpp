#include "engine/duckdb/monitor.h"

#include "engine/duckdb/database.h"
#include "engine/duckdb/scalar/user_functions.h"

namespace firn::engine::duck {

Monitor::Scope::Scope(Monitor& monitor, const Connection& connection, Watch watch)
    : monitor_(monitor), connection_(connection.get()) {
  monitor_.user_functions_.watch(connection_, watch.stop);
  const std::scoped_lock lock(monitor_.mutex_);
  monitor_.watched_[connection_] = std::move(watch);
}

Monitor::Scope::~Scope() {
  monitor_.user_functions_.stop_watching(connection_);
  const std::scoped_lock lock(monitor_.mutex_);
  monitor_.watched_.erase(connection_);
}

Monitor::Monitor(const Database& database, UserFunctions& user_functions)
    : database_(database),
      user_functions_(user_functions),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Monitor::run(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kInterval{50};
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!never.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
    for (const auto& [connection, watch] : watched_) {
      if (watch.stop.stop_requested() || database_.is_broken()) duckdb_interrupt(connection);
      if (!watch.progress) continue;
      if (const double percent = duckdb_query_progress(connection).percentage; percent >= 0)
        watch.progress(percent / 100);
    }
  }
}

}  // namespace firn::engine::duck
