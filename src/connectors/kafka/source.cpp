#include "connectors/kafka/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/columns.h"
#include "connectors/kafka/consumer.h"
#include "connectors/kafka/records.h"
#include "plan/build.h"
#include "plan/fed_rows.h"

namespace firn::connectors::kafka {

namespace {

using catalog::Relation;
using catalog::Source;
using std::chrono::milliseconds;

constexpr milliseconds kWaitForRecord{100};
/// A longer backlog is streamed into the engine. A shorter one goes through the log, where refreshes find it sooner.
constexpr std::int64_t kLeastBulkRecords = 50'000;
constexpr std::int64_t kMostBulkRecords = 5'000'000;
constexpr milliseconds kWaitInBulk{2000};

const std::vector<Type>& column_types() {
  static const std::vector<Type> kTypes{Type::variant(), Type::variant()};
  return kTypes;
}

/// Moves records from a consumer to the table, a commit at a time.
class Loader {
 public:
  Loader(const Job& job, Source source, Consumer& consumer)
      : job_(job), source_(std::move(source)), consumer_(consumer), reader_(consumer.topic()) {
    consumer_.start(job.states.of(job.id).partitions);
  }

  void step() {
    rejected_.clear();
    bytes_ = 0;
    rows_ = 0;
    const plan::PlanRef rows = consumer_.backlog() >= kLeastBulkRecords ? streamed_rows() : gathered_rows();
    if (!plan::is_empty(rows) || !rejected_.empty()) {
      commit(rows);
    } else if (const State next = state(); next.partitions != job_.states.of(job_.id).partitions) {
      job_.states.save_later(job_.id, next);
    }
    job_.report(consumer_.behind_since(), rows_, std::ssize(rejected_));
  }

 private:
  /// Fills the row from the next record that is not rejected. Returns false if there is none, or no room for more.
  bool read(Row& row, milliseconds patience) {
    while (bytes_ < job_.buffer_bytes) {
      const rd_kafka_message_t* record = consumer_.next(patience);
      if (record == nullptr) break;
      std::optional<ingest::Rejected> rejected = reader_.read(*record, row);
      if (!rejected) {
        ++rows_;
        return true;
      }
      constexpr std::size_t kBytesOfRejection = 600;
      bytes_ += record->len + kBytesOfRejection;
      rejected_.push_back(*std::move(rejected));
      patience = {};
    }
    return false;
  }

  plan::PlanRef gathered_rows() {
    const auto batch = std::make_shared<ColumnBatch>(plan::empty_batch(column_types()));
    reader_.set_time(job_.store.now());
    for (Row row(2); rows_ < kLeastBulkRecords && read(row, rows_ == 0 ? kWaitForRecord : milliseconds(0));) {
      batch->add(row);
      bytes_ += std::get<std::string>(row[0]).size() + std::get<std::string>(row[1]).size();
    }
    const plan::PlanRef rows = plan::batch_rows(batch, column_types());
    return rows_ > 0 ? rows : plan::empty(rows->columns);
  }

  plan::PlanRef streamed_rows() {
    const auto open = [this]() -> plan::Feed::Next {
      if (rows_ > 0 || !rejected_.empty()) throw Error(errc::kResource, "The engine had to start a load again.");
      reader_.set_time(job_.store.now());
      const auto next = [this](Row& row) {
        return rows_ < kMostBulkRecords && !consumer_.has_reached_end() && read(row, kWaitInBulk);
      };
      return plan::reading_ahead(next, column_types().size());
    };
    return plan::fed_rows({column_types(), open});
  }

  State state() {
    return {.as_of = consumer_.behind_since().value_or(job_.store.now()), .partitions = consumer_.positions()};
  }

  void commit(const plan::PlanRef& rows) {
    storage::Transaction transaction(job_.store);
    job_.lock(transaction, source_.tables.front().id);
    ingest::lock_error_table(job_.store, transaction, source_, job_.watch);
    transaction.run_and_commit(job_.watch, [&](storage::Statement& statement) {
      const auto* table = statement.catalog().get<Relation>(source_.tables.front().id);
      if (table == nullptr) throw cancelled_error();
      if (!plan::is_empty(rows)) statement.append(storage::Target::of(*table), rows);
      if (!rejected_.empty()) ingest::record_rejected(statement, source_, rejected_);
      job_.states.commit_with(statement, job_.id, state());
    });
  }

  const Job& job_;
  Source source_;
  Consumer& consumer_;
  RecordReader reader_;
  // These are of the step under way.
  std::vector<ingest::Rejected> rejected_;
  std::size_t bytes_ = 0;
  std::int64_t rows_ = 0;
};

void create(const Job& job, Source& source, const Creation& creation, Consumer& consumer) {
  Relation table = creation.new_table(source.name);
  for (const char* name : {"RECORD_METADATA", "RECORD_CONTENT"})
    table.fields.push_back({catalog::new_field_id(table), name, Type::variant()});
  source.tables = {{table.id, {table.fields[0].id, table.fields[1].id}}};
  const State state{.as_of = job.store.now(), .partitions = consumer.oldest_positions()};
  storage::Transaction(job.store).run_and_commit(job.watch, [&](storage::Statement& statement) {
    statement.replace(table, plan::empty({plan::Column::fresh(Type::variant()), plan::Column::fresh(Type::variant())}));
    creation.prepare(statement);
    put_source(statement, source, {table}, true);
    ingest::create_error_table(job.store, statement, source);
    job.states.commit_with(statement, job.id, state);
  });
}

void skip_gaps(const Job& job, const Source& source, Consumer& consumer) {
  State state = job.states.of(job.id);
  std::vector<ingest::Rejected> losses;
  for (const Gap& gap : consumer.find_gaps(state.partitions)) {
    state.partitions.resize(std::max<std::size_t>(state.partitions.size(), gap.partition + 1));
    state.partitions[gap.partition] = {gap.oldest};
    losses.push_back(
        {errc::kConnectorStopped,
         fmt::format("Partition {} {}. The source went on from offset {}.", gap.partition, gap.cause, gap.oldest),
         {{"partition", json::number(gap.partition)}, {"topic", json::string(consumer.topic())}}});
  }
  storage::Transaction transaction(job.store);
  ingest::lock_error_table(job.store, transaction, source, job.watch);
  transaction.run_and_commit(job.watch, [&](storage::Statement& statement) {
    if (!losses.empty()) ingest::record_rejected(statement, source, losses);
    job.states.commit_with(statement, job.id, state);
  });
}

}  // namespace

void start(const Job& job, Source source, const Creation& creation) {
  Consumer consumer(job, login_of(job.store, *job.store.catalog(), source));
  if (source.tables.empty()) {
    create(job, source, creation, consumer);
  } else {
    skip_gaps(job, source, consumer);
  }
  for (Loader loader(job, source, consumer); !consumer.has_reached_end();) loader.step();
}

void follow(const Job& job) {
  const auto source = job.latest<Source>();
  Consumer consumer(job, login_of(job.store, *job.store.catalog(), source));
  if (const std::vector<Gap> gaps = consumer.find_gaps(job.states.of(job.id).partitions); !gaps.empty()) {
    throw Stopped(fmt::format("Partition {} of the topic {} {}. {} accepts that, and goes on from its oldest record.",
                              gaps.front().partition, consumer.topic(), gaps.front().cause, job.refresh_statement()));
  }
  for (Loader loader(job, source, consumer);; consumer.mark_end()) loader.step();
}

}  // namespace firn::connectors::kafka
