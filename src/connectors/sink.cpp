#include "connectors/sink.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/join.h"
#include "catalog/access.h"
#include "catalog/governance.h"
#include "catalog/sources.h"
#include "connectors/kafka/sink.h"
#include "connectors/postgres/sink.h"
#include "connectors/sink_changes.h"
#include "types/value_text.h"

namespace firn::connectors {

namespace {

using catalog::Relation;

/// A larger change is streamed from the engine, and not held in memory.
constexpr std::int64_t kMostRowsFetched = 20'000;
/// A column that reads the clock can change without a commit, so a sink looks this often in any case.
constexpr std::chrono::milliseconds kLongestIdle{500};

const Relation& readable_table(const catalog::Catalog& catalog, const catalog::Sink& sink) {
  const auto* table = catalog::resolve<Relation>(catalog, sink.table);
  const std::string name = catalog::display_name(table != nullptr ? table->name : sink.table.name);
  if (table == nullptr || !table->has_rows())
    throw Error(errc::kNoSuchRelation,
                fmt::format("The table {} was dropped. Create it again, or drop the sink.", name));
  catalog::Access(catalog, {sink.owner}).require(*table, "SELECT");
  if (catalog::is_protected(catalog, *table)) {
    throw Error(errc::kPolicyConflict,
                fmt::format("The table {} has a masking or row access policy, which a sink cannot apply. Sink a "
                            "dynamic table of just the rows and columns that may leave.",
                            name));
  }
  return *table;
}

SinkColumns columns_of(const Relation& table, const catalog::Sink& sink) {
  SinkColumns columns{table.fields};
  for (const std::string& name : list_option(sink.endpoint, "KEY")) {
    const auto field = std::ranges::find(table.fields, name, &catalog::Field::name);
    if (field == table.fields.end()) {
      throw Error(errc::kInvalidIdentifier,
                  fmt::format("The KEY names {}, and the table {} has no such column.", catalog::display_name(name),
                              catalog::display_name(table.name)));
    }
    columns.key.push_back(field - table.fields.begin());
  }
  return columns;
}

SinkPosition position_at(const storage::Version& version, const SinkColumns& columns) {
  const auto declaration = [](const catalog::Field& field) { return field.name + ' ' + to_string(field.type); };
  const auto of_key = [&](std::size_t column) { return declaration(columns.fields[column]); };
  return {version.table, std::max(version.committed, version.amended_at),
          hash_bytes(join_text(columns.fields, "\n", declaration)), hash_bytes(join_text(columns.key, "\n", of_key))};
}

class SinkRun {
 public:
  SinkRun(const Job& job, catalog::Sink sink, bool is_new) : job_(job), sink_(std::move(sink)), sends_all_(is_new) {
    const catalog::CatalogRef catalog = job.store.catalog();
    const Login login = login_of(job.store, *catalog, sink_);
    // A mistake in the sink is reported before any host is contacted.
    columns_of(readable_table(*catalog, sink_), sink_);
    writer_ = sink_.endpoint.system == sql::ExternalSystem::Postgres
                  ? postgres::open_sink(job, login, sink_.token, is_new)
                  : kafka::open_sink(job, login, sink_.token);
    written_ = writer_->position();
    if (!written_ && !is_new && !writer_->can_rewrite() && job.states.of(job.id).written)
      throw cannot_continue("The brokers no longer have the sink's position, as if the topic had been made anew");
  }

  /// Brings the other system to the table's last version.
  void catch_up() {
    check_position();
    for (bool may_build_on_last = true; !write_once(may_build_on_last);) may_build_on_last = false;
  }

 private:
  /// Someone may have truncated or dropped what the sink wrote, and no change that it sends need notice.
  void check_position() {
    if (!writer_->can_rewrite() || Stopwatch::now() < next_check_) return;
    if (writer_->position() != written_)
      throw Error(errc::kConnectorFailed, "Its table was truncated, replaced or written by another.");
    next_check_ = Stopwatch::now() + std::chrono::seconds(2);
  }

  /// Returns false if the other system turned out not to have the rows of the last position.
  bool write_once(bool may_build_on_last) {
    bool is_done = true;
    has_begun_ = false;
    storage::Transaction(job_.store).run(job_.watch, [&](storage::Statement& statement) {
      if (has_begun_) throw Error(errc::kResource, "The engine had to start again while the sink was writing.");
      if (const auto* latest = statement.catalog().get<catalog::Sink>(job_.id)) {
        sink_.owner = latest->owner;
        sink_.table = latest->table;
      }
      const Relation& table = readable_table(statement.catalog(), sink_);
      const std::optional<storage::Version> version = job_.store.ledger().version_at(table.id, statement.now());
      if (!version) return job_.report(std::nullopt);
      SinkChange change{.to = {&table, *version}, .columns = columns_of(table, sink_)};
      const SinkPosition position = position_at(*version, change.columns);
      if (position == written_ && !sends_all_) return rest(change.columns, position);
      if (!sends_all_ && written_ && written_->table == position.table && written_->time > position.time) {
        throw Stopped(
            fmt::format("The other system has later rows than the table, as if this directory were an old copy. "
                        "{} writes the table's rows there all the same.",
                        job_.refresh_statement()));
      }

      job_.report_lag(written_ ? first_unwritten(job_.store, *written_).value_or(position.time) : position.time);
      change.changes_all = sends_all_ || (written_ && written_->columns != position.columns);
      if (may_build_on_last && !(change.changes_all && writer_->can_rewrite()))
        change.from = last_written(statement, position);
      is_done = send(statement, change, position);
    });
    return is_done;
  }

  /// Brokers forget a position that has not been written for some days.
  void rest(const SinkColumns& columns, const SinkPosition& position) {
    if (!writer_->can_rewrite() && Stopwatch::now() >= next_renewal_) {
      writer_->begin(columns, position, false);
      writer_->commit();
      next_renewal_ = Stopwatch::now() + std::chrono::hours(1);
    }
    job_.report(std::nullopt);
  }

  /// Returns nothing if the writer is to start from scratch.
  std::optional<TableVersion> last_written(storage::Statement& statement, const SinkPosition& next) const {
    if (!written_ || (sends_all_ && written_->key != next.key)) return std::nullopt;
    if (written_->key != next.key) throw cannot_continue("The type of the sink's KEY has changed");
    statement.pin(Instant::min());
    const auto* table = statement.catalog().get_even_if_dropped<Relation>(written_->table);
    std::optional<storage::Version> version = job_.store.ledger().version_at(written_->table, written_->time);
    // A directory that was restored from a backup may never have had the version.
    if (table != nullptr && version && (version->committed == written_->time || !version->constants.empty())) {
      if (version->first_constants && written_->time < version->amended_at)
        version->constants = *version->first_constants;
      return TableVersion{table, *std::move(version)};
    }
    if (writer_->can_rewrite() || sends_all_) return std::nullopt;
    throw cannot_continue(
        fmt::format("The version of the table that the sink last wrote, of {}, is gone", instant_text(written_->time)));
  }

  [[nodiscard]] Stopped cannot_continue(std::string_view cause) const {
    return Stopped(fmt::format("{}, so it cannot tell which records to delete. {} sends all the rows again.", cause,
                               job_.refresh_statement()));
  }

  static std::vector<Row> fetch(storage::Statement& statement, const SinkChange& change, const plan::PlanRef& rows) {
    const std::optional<std::int64_t> causes = change.causes();
    return causes ? statement.fetch_change(rows, *causes) : statement.fetch_all(rows);
  }

  void check_key(storage::Statement& statement, const SinkChange& change) const {
    if (change.columns.key.empty() || writer_->checks_key()) return;
    if (fetch(statement, change, change.repeated_keys()).empty()) return;
    throw Error(errc::kDuplicateKey, fmt::format("The KEY is not unique: several rows have the same {}.",
                                                 join_text(list_option(sink_.endpoint, "KEY"), ", ")));
  }

  bool send(storage::Statement& statement, const SinkChange& change, const SinkPosition& position) {
    check_key(statement, change);
    const bool is_small = change.causes().value_or(kMostRowsFetched) < kMostRowsFetched;
    const std::unique_ptr<engine::RowStream> stream = is_small ? nullptr : statement.query(change.rows());
    std::vector<Row> rows = is_small ? fetch(statement, change, change.rows()) : stream->next();
    // Nothing may leave that a power cut could take back.
    job_.store.engine().sync();

    has_begun_ = true;
    writer_->begin(change.columns, position, !change.from);
    std::int64_t count = 0;
    for (; !rows.empty(); rows = is_small ? std::vector<Row>() : stream->next()) {
      for (const Row& row : rows) {
        const std::int64_t weight = as_int64(row.back());
        for (std::int64_t copy = 0; copy < std::abs(weight); ++copy) writer_->write(row, weight > 0);
        count += std::abs(weight);
      }
    }
    if (!writer_->commit()) return false;
    written_ = position;
    job_.states.save_later(job_.id, {.written = position});
    job_.report(first_unwritten(job_.store, position), count);
    return true;
  }

  const Job& job_;
  catalog::Sink sink_;
  std::unique_ptr<SinkWriter> writer_;
  std::optional<SinkPosition> written_;
  /// Whether the rows that have not changed are to be written too.
  bool sends_all_;
  bool has_begun_ = false;
  Stopwatch::time_point next_check_;
  Stopwatch::time_point next_renewal_ = Stopwatch::now() + std::chrono::minutes(1);
};

}  // namespace

std::optional<Instant> first_unwritten(storage::Store& store, const SinkPosition& written) {
  const std::optional<storage::Version> next = store.ledger().version_after(written.table, written.time);
  return next ? std::optional(next->committed) : std::nullopt;
}

void start_sink(const Job& job, const catalog::Sink& sink) { SinkRun(job, sink, true).catch_up(); }

void follow_table(const Job& job) {
  SinkRun run(job, job.latest<catalog::Sink>(), false);
  while (!job.watch.stop.stop_requested()) {
    const Instant seen = job.store.ledger().last_commit();
    run.catch_up();
    job.store.await_commit(seen, kLongestIdle, job.watch.stop);
  }
}

}  // namespace firn::connectors
