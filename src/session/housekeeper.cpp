#include "session/housekeeper.h"

#include <algorithm>

#include "base/pause.h"
#include "connectors/connectors.h"
#include "ingest/directory_table.h"

namespace firn::session {

using namespace execution;

namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kShortestInterval{200};
constexpr std::chrono::seconds kUsualInterval{5};
constexpr std::chrono::minutes kLongestInterval{1};
/// The interval is this many times as long as the last flush, so that storing the history of many tables takes a small
/// share of the time.
constexpr int kIntervalPerFlush = 200;

void ignoring_failure(const std::function<void()>& chore) {
  try {
    chore();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace

Housekeeper::Housekeeper(const Services& services, introspection::UsageLogs& logs, const Publisher* publisher)
    : services_(services),
      logs_(logs),
      publisher_(publisher),
      thread_([this](const std::stop_token& stop) { keep_tidy(stop); }) {}

void Housekeeper::flush() {
  services_.dynamic_tables.store_history();
  services_.tasks.flush();
  services_.store.store_backlog();
  logs_.queries.flush();
  logs_.logins.flush();
  logs_.meter.flush();
  services_.dynamic_tables.credits().flush();
}

void Housekeeper::tidy() {
  ignoring_failure([&] {
    flush();
    free_space();
    refresh_directories();
  });
}

// This must follow a flush, since what may be freed depends on the read positions in the stored history.
void Housekeeper::free_space() {
  // A command that only checks or loads frees nothing: it has no scheduler, and its clock may not be the data's.
  if (!services_.dynamic_tables.has_scheduler()) return;
  services_.store.clean_up([&] {
    storage::Holds holds = services_.dynamic_tables.holds();
    services_.connectors.states().add_holds(holds);
    if (publisher_ != nullptr) publisher_->add_holds(holds);
    return holds;
  });
}

void Housekeeper::refresh_directories() {
  if (services_.dynamic_tables.has_scheduler()) ingest::refresh_automatic_directories(services_);
}

void Housekeeper::keep_tidy(const std::stop_token& stop) {
  refresh::DynamicTables& tables = services_.dynamic_tables;
  for (Stopwatch::duration interval = kUsualInterval; pause(kShortestInterval, stop);) {
    services_.store.await_garbage(std::chrono::duration_cast<Duration>(interval - kShortestInterval), stop);
    if (stop.stop_requested()) return;
    ignoring_failure([&] {
      const auto start = Stopwatch::now();
      tables.store_history();
      interval = std::clamp<Stopwatch::duration>((Stopwatch::now() - start) * kIntervalPerFlush, kUsualInterval,
                                                 kLongestInterval);
      flush();
      free_space();
      refresh_directories();
    });
  }
}

}  // namespace firn::session
