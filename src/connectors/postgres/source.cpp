#include "connectors/postgres/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>
#include <tuple>

#include "base/pause.h"
#include "connectors/postgres/applier.h"
#include "connectors/postgres/evolve.h"
#include "connectors/postgres/first_copy.h"
#include "connectors/postgres/slots.h"

namespace firn::connectors::postgres {

namespace {

using catalog::Source;
using std::chrono::milliseconds;

/// This often the source confirms its position, and looks for DDL.
constexpr std::chrono::seconds kCheckInterval{1};
constexpr milliseconds kIdleWait{100};
/// The server answers each confirmation, so a longer silence means that the connection is dead.
constexpr std::chrono::seconds kLongestSilence{60};
/// Transactions that have already arrived share a commit, up to this many changes.
constexpr std::int64_t kMostChangesInCommit = 8'000;
/// A commit costs about the same for one transaction as for dozens, so a busy source lets a few gather.
constexpr milliseconds kPauseAfterCommit{2};
/// The log on disk may end within a record, which the server cannot send yet.
constexpr std::uint64_t kUnsendableBytes = 65'536;

/// What the server said of itself at one time.
struct Survey {
  Instant time;
  /// Where its log ended.
  std::uint64_t lsn = 0;
  /// Whether the source's tables were as the source knew them.
  bool is_unchanged = true;
};

/// One connection's worth of replication.
class Stream {
 public:
  Stream(const Job& job, Source source, const Login& login, Connection& inspector)
      : job_(job),
        source_(std::move(source)),
        inspector_(inspector),
        connection_(login, Connection::Use::Replication, job.watch.stop),
        state_(job.states.of(job.id)),
        received_(state_.lsn),
        applier_(job, source_) {}

  /// Returns when the tables must be reshaped or copied again. What was not committed by then is sent once more.
  Evolution run() {
    start();
    while (needed_ < Evolution::AddsColumns) {
      const bool can_commit = applier_.pending() > 0 && !is_in_transaction_;
      const std::optional<std::string_view> bytes = connection_.read_copy(can_commit ? milliseconds(0) : kIdleWait);
      if (!connection_.is_copying()) throw Error(errc::kConnectorFailed, "PostgreSQL has ended the replication.");
      const Stopwatch::time_point now = Stopwatch::now();
      if (bytes) {
        last_heard_ = now;
        message_bytes_ = bytes->size();
        std::visit([this](const auto& message) { take(message); }, parse_message(*bytes));
      }
      const bool is_due = !bytes || applier_.pending() >= kMostChangesInCommit || applier_.has_written() ||
                          now - first_pending_ > kIdleWait;
      if (applier_.pending() > 0 && !is_in_transaction_ && is_due) commit(!bytes);
      if (now - last_check_ >= kCheckInterval) check();
      if (survey_.valid() && survey_.wait_for(milliseconds(0)) == std::future_status::ready) finish_survey();
    }
    return needed_;
  }

 private:
  void start() {
    std::string slot = source_.token;
    // A Firn without a data directory cannot come back for its slot, so the slot ends with the connection.
    if (job_.store.path().empty()) {
      slot += "_temporary";
      connection_.run(print_temporary_copy(source_.token, slot));
      drop_slot(inspector_, source_.token, job_.watch.stop);
    }
    // The server may not have noticed yet that the last connection is closed.
    constexpr int kMostAttempts = 20;
    for (int attempt = 1; !connection_.is_copying(); ++attempt) {
      try {
        connection_.run(print_start_replication(slot, state_.lsn, publication_of(source_)));
      } catch (const ServerError& error) {
        if (error.sqlstate != kObjectInUse || attempt == kMostAttempts) throw;
        pause(kIdleWait, job_.watch.stop);
      }
    }
    confirm();
    last_survey_ = {job_.store.now(), check_server(inspector_), true};
  }

  void take(std::monostate /*other*/) {}

  void take(const Keepalive& keepalive) {
    if (!is_in_transaction_) received_ = std::max(received_, keepalive.lsn);
    if (keepalive.wants_reply) confirm();
    if (!has_reported_ && is_idle() && has_reached_sample()) report(std::nullopt);
  }

  void take(const Begin& begin) {
    is_in_transaction_ = true;
    last_committed_ = job_.store.now() - std::max(Duration{}, SystemClock().now() - begin.committed);
    if (applier_.pending() > 0) return;
    first_pending_ = Stopwatch::now();
    oldest_pending_ = last_committed_;
  }

  void take(const Commit& commit) {
    is_in_transaction_ = false;
    received_ = std::max(received_, commit.lsn);
  }

  void take(const Layout& layout) {
    // The layout of a partitioned table is followed by that of the partition whose rows come next.
    if (const std::uint32_t root = std::exchange(partitioned_, 0); root != 0 && root != layout.table) {
      if (!table_of(root)->upstream.files.contains(std::to_string(layout.table))) needed_ = Evolution::NeedsCopy;
      return;
    }
    if (table_of(layout.table) == nullptr) return;
    look_for_ddl(layout.table);
    if (needed_ < Evolution::AddsColumns && !applier_.set_layout(layout)) needed_ = Evolution::NeedsCopy;
    if (table_of(layout.table)->upstream.is_partitioned) partitioned_ = layout.table;
  }

  void take(const Change& change) {
    partitioned_ = 0;
    applier_.add(change, message_bytes_);
  }

  void take(const Truncate& truncate) {
    partitioned_ = 0;
    applier_.add(truncate);
  }

  [[nodiscard]] const catalog::SourceTable* table_of(std::uint32_t id) const {
    const auto found = std::ranges::find(source_.tables, id, [](const auto& table) { return table.upstream.id; });
    return found == source_.tables.end() ? nullptr : &*found;
  }

  /// A transaction may move rows out of a partition and drop it, and only the first half of that is reported.
  void check_partitions() {
    std::vector<std::uint32_t> partitioned;
    for (const catalog::SourceTable& table : source_.tables) {
      if (table.upstream.is_partitioned) partitioned.push_back(table.upstream.id);
    }
    // Each look may replace the source's tables.
    for (const std::uint32_t table : partitioned) look_for_ddl(table);
  }

  [[nodiscard]] bool is_idle() const { return applier_.pending() == 0 && !is_in_transaction_; }
  [[nodiscard]] bool has_reached_sample() const { return received_ + kUnsendableBytes >= last_survey_.lsn; }

  void report(std::optional<Instant> behind_since, std::int64_t rows = 0) {
    has_reported_ = true;
    job_.report(behind_since, rows);
  }

  void commit(bool is_drained) {
    check_partitions();
    if (needed_ >= Evolution::AddsColumns) return;
    const std::int64_t rows = applier_.pending();
    state_.lsn = received_;
    state_.as_of = std::max(state_.as_of, last_committed_);
    applier_.commit(state_);
    report(is_drained && has_reached_sample() ? std::nullopt : std::optional(state_.as_of), rows);
    if (is_drained) std::this_thread::sleep_for(kPauseAfterCommit);
  }

  /// Lets the server free its log up to the place that is durable here.
  void confirm() { connection_.write_copy(status_message(state_.lsn)); }

  /// Asks on another thread, since the catalogs take as long to read as many commits do.
  void start_survey() {
    survey_ = std::async(std::launch::async, [this, source = source_] {
      const Instant time = job_.store.now();
      return Survey{time, check_server(inspector_), is_unchanged(inspector_, source)};
    });
  }

  /// Waits for the survey that is under way, if any, which leaves the inspector's connection free.
  void finish_survey() {
    if (!survey_.valid()) return;
    last_survey_ = survey_.get();
    if (!last_survey_.is_unchanged) look_for_ddl(std::nullopt);
  }

  void look_for_ddl(std::optional<std::uint32_t> table) {
    finish_survey();
    needed_ = std::max(needed_, evolve(job_, inspector_, source_, table, false));
  }

  void check() {
    if (last_check_ - last_heard_ > kLongestSilence) {
      throw Error(errc::kConnectorFailed,
                  fmt::format("PostgreSQL has sent nothing for {} seconds.", kLongestSilence.count()));
    }
    const bool is_current = is_idle() && has_reached_sample() && last_heard_ > last_check_;
    if (is_current) state_.as_of = std::max(state_.as_of, last_survey_.time);
    // The log also grows by changes to other tables, and the slot must move past those too.
    if (is_idle() && received_ > state_.lsn) {
      state_.lsn = received_;
      job_.states.save(job_.id, state_);
    }
    if (is_current) {
      report(std::nullopt);
    } else if (is_idle() || Stopwatch::now() - first_pending_ > kCheckInterval) {
      job_.report_lag(is_idle() ? state_.as_of : oldest_pending_);
    }
    last_check_ = Stopwatch::now();
    confirm();
    if (!survey_.valid()) start_survey();
  }

  const Job& job_;
  Source source_;
  Connection& inspector_;
  Connection connection_;
  /// The state as it was last committed.
  State state_;
  /// Every transaction up to this place has been received whole.
  std::uint64_t received_;
  Applier applier_;
  Evolution needed_ = Evolution::None;
  bool is_in_transaction_ = false;
  bool has_reported_ = false;
  /// The partitioned table whose layout was the last message, or zero.
  std::uint32_t partitioned_ = 0;
  std::size_t message_bytes_ = 0;
  /// When the latest transaction committed upstream, and the first of those that are not committed here.
  Instant last_committed_, oldest_pending_;
  Survey last_survey_;
  Stopwatch::time_point last_check_ = Stopwatch::now(), last_heard_ = last_check_, first_pending_ = last_check_;
  /// This is the last member, so that its destructor waits for the thread before the others are destroyed.
  std::future<Survey> survey_;
};

/// Returns false if the slot is gone and was temporary. Throws Stopped if it cannot send every change after `lsn`.
bool check_slot(const Job& job, Connection& connection, const Source& source, std::uint64_t lsn) {
  const auto refuse = [&](std::string_view what) {
    return Stopped(fmt::format("The replication slot {} {}, so changes were missed. {} copies the tables again.",
                               source.token, what, job.refresh_statement()));
  };
  const std::uint64_t end_of_log = check_server(connection);
  const Answer status = connection.run(print_slot_status(source.token));
  if (status.rows.empty() && job.store.path().empty()) return false;
  if (status.rows.empty()) throw refuse("is gone from PostgreSQL");
  if (status.rows[0].at(1) == "lost") throw refuse("has lost its log, which outgrew max_slot_wal_keep_size");
  if (parse_lsn(status.value()) > lsn) throw refuse("was moved on by another reader, or this directory is an old copy");
  if (end_of_log < lsn) throw refuse("is on a server that was restored to an earlier time");
  return true;
}

}  // namespace

void follow(const Job& job) {
  for (;;) {
    auto source = job.latest<Source>();
    const Login login = login_of(job.store, *job.store.catalog(), source);
    Connection inspector(login, Connection::Use::Sql, job.watch.stop);
    inspector.set_patience(kLongestSilence);
    const bool has_slot = check_slot(job, inspector, source, job.states.of(job.id).lsn);
    // The slot's address or password may have changed, and will be needed to drop it.
    if (has_slot) std::ignore = job.slots.record(source, login);
    const bool can_stream = has_slot && evolve(job, inspector, source, std::nullopt, true) != Evolution::NeedsCopy;
    if (can_stream && Stream(job, source, login, inspector).run() != Evolution::NeedsCopy) continue;
    job.report_lag(job.states.of(job.id).as_of);
    copy_tables(job, job.latest<Source>(), {});
  }
}

}  // namespace firn::connectors::postgres
