#include "connectors/connectors.h"

#include <algorithm>
#include <utility>

#include "base/pause.h"
#include "connectors/iceberg_source.h"
#include "connectors/kafka/source.h"
#include "connectors/postgres/first_copy.h"
#include "connectors/postgres/source.h"
#include "connectors/sink.h"
#include "storage/backup.h"

namespace firn::connectors {

namespace {

using catalog::Sink;
using catalog::Source;

constexpr std::chrono::milliseconds kFirstBackOff{100};
constexpr std::chrono::milliseconds kLongestBackOff{5000};
/// A slot that could not be dropped is tried again after this long.
constexpr std::chrono::seconds kSupervisionInterval{5};
constexpr std::int64_t kMostBufferBytes = std::int64_t{64} << 20U;
constexpr std::int64_t kBuffersInMemoryLimit = 32;

void attempt(const Job& job, const Source& source) {
  if (source.endpoint.system == sql::ExternalSystem::Iceberg) return iceberg::follow(job);
  source.endpoint.system == sql::ExternalSystem::Postgres ? postgres::follow(job) : kafka::follow(job);
}

void attempt(const Job& job, const Sink& /*sink*/) { follow_table(job); }

void note_failure(const Job& job, const std::exception& failure, bool stops) {
  const Instant now = job.store.now();
  job.board.note_failure(job.id, job.subject(), failure.what(), stops, now);
  job.board.update(job.id, [&](tasks::JobStatus& status) { status.behind_since = status.behind_since.value_or(now); });
}

/// The cause is stored, so that a command which opens the directory without running anything can show it.
void store_cause(const Job& job, const std::string& cause) {
  State state = job.states.of(job.id);
  if (std::exchange(state.stopped_because, cause) != cause) job.states.save_later(job.id, state);
}

template <class Kind>
void suspend_each(catalog::Catalog& catalog) {
  for (const Kind* running : catalog.all<Kind>()) {
    Kind connector = *running;
    connector.suspended = true;
    catalog.put(std::move(connector));
  }
}

template <class Kind>
void keep_running(const Job& job) {
  store_cause(job, "");
  for (auto wait = kFirstBackOff;; wait = std::min(2 * wait, kLongestBackOff)) {
    const auto start = Stopwatch::now();
    try {
      attempt(job, job.latest<Kind>());
    } catch (const std::exception& failure) {
      if (job.watch.stop.stop_requested() || job.store.catalog()->get<Kind>(job.id) == nullptr) return;
      // An error that has passed through the engine keeps its code, but not its type.
      const auto* error = dynamic_cast<const Error*>(&failure);
      const bool stops = error != nullptr && error->code() == errc::kConnectorStopped;
      note_failure(job, failure, stops);
      if (stops) return store_cause(job, failure.what());
    }
    if (Stopwatch::now() - start > kLongestBackOff) wait = kFirstBackOff;
    if (!pause(wait, job.watch.stop)) return;
  }
}

}  // namespace

Connectors::Claim::Claim(Connectors& connectors, ObjectId connector, const std::stop_token& stop)
    : connectors_(connectors), connector_(connector) {
  std::unique_lock lock(connectors.mutex_);
  if (!connectors.released_.wait(lock, stop, [&] { return !connectors.claimed_.contains(connector); }))
    throw cancelled_error();
  connectors.claimed_.insert(connector);
  auto running = connectors.threads_.extract(connector);
  lock.unlock();
  running = {};
}

Connectors::Claim::~Claim() {
  {
    const std::scoped_lock lock(connectors_.mutex_);
    connectors_.claimed_.erase(connector_);
  }
  connectors_.released_.notify_all();
  try {
    connectors_.reconcile();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the supervisor tries again.
  }
}

Connectors::Connectors(storage::Store& store, tasks::JobBoard& board, std::int64_t memory_limit_bytes)
    : store_(store),
      board_(board),
      buffer_bytes_(memory_limit_bytes > 0 ? std::min(kMostBufferBytes, memory_limit_bytes / kBuffersInMemoryLimit)
                                           : kMostBufferBytes) {
  const catalog::CatalogRef catalog = store_.catalog();
  for (const Source* source : catalog->all<Source>()) report_at_rest(*catalog, source->id);
  for (const Sink* sink : catalog->all<Sink>()) report_at_rest(*catalog, sink->id);
}

void Connectors::report_at_rest(const catalog::Catalog& catalog, ObjectId connector) {
  const State state = states_.of(connector);
  std::optional<Instant> behind_since;
  if (catalog.get<Source>(connector) != nullptr) {
    behind_since = state.as_of;
  } else if (state.written) {
    behind_since = first_unwritten(store_, *state.written);
  }
  board_.update(connector, [&](tasks::JobStatus& status) {
    status.behind_since = behind_since;
    if (state.stopped_because.empty()) return;
    status.error = state.stopped_because;
    status.is_stopped = true;
    status.failing_since = status.failing_since.value_or(behind_since.value_or(store_.now()));
  });
}

void Connectors::suspend_if_restored() {
  const std::filesystem::path marker = store_.path() / storage::kBackupMarker;
  if (store_.path().empty() || !exists(marker)) return;
  slots_.forget_all();
  storage::Transaction(store_).run_and_commit({}, [](storage::Statement& statement) {
    statement.edit_catalog(suspend_each<Source>);
    statement.edit_catalog(suspend_each<Sink>);
  });
  remove(marker);
}

void Connectors::start() {
  suspend_if_restored();
  {
    const std::scoped_lock lock(mutex_);
    is_started_ = true;
  }
  supervisor_ = std::jthread([this](const std::stop_token& stop) { supervise(stop); });
}

void Connectors::stop() {
  supervisor_ = {};
  std::unique_lock lock(mutex_);
  const bool was_started = std::exchange(is_started_, false);
  std::map<ObjectId, std::jthread> running = std::exchange(threads_, {});
  lock.unlock();
  for (auto& [id, thread] : running) thread.request_stop();
  running.clear();
  // Nothing outlasts a Firn without a data directory, so no slot may.
  if (was_started && store_.path().empty()) slots_.drop_all();
}

template <class Kind>
void Connectors::start_each(const catalog::Catalog& catalog) {
  for (const Kind* connector : catalog.all<Kind>()) {
    if (claimed_.contains(connector->id) || threads_.contains(connector->id)) continue;
    if (connector->suspended) {
      report_at_rest(catalog, connector->id);
    } else if (is_started_) {
      threads_[connector->id] = std::jthread([job = job_for(catalog, *connector, {})](std::stop_token stop) mutable {
        job.watch.stop = std::move(stop);
        keep_running<Kind>(job);
      });
    }
  }
}

void Connectors::reconcile() {
  const std::scoped_lock lock(mutex_);
  const catalog::CatalogRef catalog = store_.catalog();
  std::erase_if(threads_, [&](const auto& entry) { return !catalog->objects().contains(entry.first); });
  states_.forget_if([&](ObjectId id) {
    const bool is_gone = !claimed_.contains(id) && !catalog->objects().contains(id) && !catalog->dropped().contains(id);
    if (is_gone) board_.forget(id);
    return is_gone;
  });
  start_each<Source>(*catalog);
  start_each<Sink>(*catalog);
  // A sink that waits for the other system does not see the commits that it is missing.
  for (const Sink* sink : catalog->all<Sink>()) {
    const std::optional<SinkPosition> written = states_.of(sink->id).written;
    if (const std::optional<Instant> since = written ? first_unwritten(store_, *written) : std::nullopt)
      board_.update(sink->id, [&](tasks::JobStatus& status) { status.behind_since = since; });
  }
}

void Connectors::supervise(const std::stop_token& stop) {
  for (catalog::CatalogRef known; !stop.stop_requested();) {
    known = store_.await_catalog(known, kSupervisionInterval, stop);
    try {
      reconcile();
      slots_.drop_unused(std::nullopt, stop);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next round tries again.
    }
  }
}

void start_source(const Job& job, Source source, const Creation& creation) {
  if (source.endpoint.system == sql::ExternalSystem::Postgres) {
    postgres::copy_tables(job, std::move(source), creation);
  } else if (source.endpoint.system == sql::ExternalSystem::Iceberg) {
    iceberg::start(job, std::move(source), creation);
  } else {
    kafka::start(job, std::move(source), creation);
  }
}

}  // namespace firn::connectors
