#include "storage/commit_times.h"

#include <fmt/core.h>

#include <algorithm>

#include "plan/build.h"
#include "plan/traverse.h"
#include "storage/json.h"
#include "storage/records.h"
#include "types/instant_value.h"

namespace firn::storage {
namespace {

constexpr const char* kCommitTimes = "commit_times";
/// A record has a table's times for so many consecutive stamps, and each commit among them writes it again.
constexpr Stamp kStampsOfRecord = 64;

using StampTimes = std::vector<std::pair<Stamp, Instant>>;

struct TimesRecord {
  ObjectId table{};
  FieldId field{};
  StampTimes times;

  FIRN_STORED_MEMBERS(table, field, times)
};

/// Returns a plan with a column of stamps and a column of times.
plan::PlanRef rows_of_times(StampTimes times) {
  const auto open = [shared = std::make_shared<const StampTimes>(std::move(times))]() -> plan::Feed::Next {
    return [shared, next = shared->begin()](Row& row) mutable {
      if (next == shared->end()) return false;
      row = {Int128{next->first}, timestamp_value(next->second)};
      ++next;
      return true;
    };
  };
  const plan::Columns columns{plan::Column::fresh(Type::counter()), plan::Column::fresh(Type::timestamp_ltz())};
  const auto feed = std::make_shared<const plan::Feed>(plan::Feed{{columns[0].type, columns[1].type}, open});
  return plan::make(plan::FileScan{{.format = plan::FileSource::Format::Fed, .feed = feed}}, columns);
}

}  // namespace

std::vector<Record> CommitTimes::restore(engine::Engine& engine, const catalog::Catalog& catalog) {
  std::vector<Record> removals;
  for (const Record& record : engine.records(kCommitTimes)) {
    const auto stored = nlohmann::json::parse(record.body.value()).get<TimesRecord>();
    const auto* table = catalog.get_even_if_dropped<catalog::Relation>(stored.table);
    if (table != nullptr && table->commit_time_field() == stored.field) {
      times_[{stored.table, stored.field}].insert(stored.times.begin(), stored.times.end());
    } else {
      removals.push_back(removal(record));
    }
  }
  return removals;
}

void CommitTimes::add(const catalog::Relation& table, const std::vector<Stamp>& stamps, Instant time,
                      std::vector<Record>& records) {
  const FieldId field = table.commit_time_field();
  const std::scoped_lock lock(mutex_);
  Times& times = times_[{table.id, field}];
  std::set<Stamp> firsts;
  for (const Stamp stamp : stamps) {
    times[stamp] = time;
    if (!table.is_temporary()) firsts.insert(stamp - (stamp % kStampsOfRecord));
  }
  for (const Stamp first : firsts) {
    const TimesRecord stored{table.id, field,
                             StampTimes(times.lower_bound(first), times.lower_bound(first + kStampsOfRecord))};
    records.push_back({kCommitTimes, fmt::format("{}.{}@{}", raw(table.id), raw(field), first), stored_text(stored)});
  }
}

plan::PlanRef CommitTimes::supply(const plan::PlanRef& rows) const {
  return plan::Rewriter([&](const plan::PlanRef& node) {
    const auto* scan = node->as<plan::Scan>();
    if (scan == nullptr) return node;
    const auto field = std::ranges::find_if(scan->fields, catalog::is_commit_time);
    return field == scan->fields.end() ? node : joined(node, static_cast<std::size_t>(field - scan->fields.begin()));
  })(rows);
}

// The field is stored only in a clone, for the rows that it was made with. Everywhere else it reads as NULL, which is
// right for the rows from before ROW_TIMESTAMP was set.
plan::PlanRef CommitTimes::joined(const plan::PlanRef& node, std::size_t position) const {
  plan::Scan scan = std::get<plan::Scan>(node->node);
  const plan::Snapshot& snapshot = scan.state.value().snapshot;
  // The rows that a change inserted have only the stamps since its start.
  const Stamp after = scan.except && plan::includes(snapshot, *scan.except) ? scan.except->complete_through() : 0;
  StampTimes wanted;
  {
    const std::scoped_lock lock(mutex_);
    const auto times = times_.find({scan.table, scan.fields[position]});
    if (times != times_.end() && after < snapshot.highest)
      wanted.assign(times->second.upper_bound(after), times->second.upper_bound(snapshot.highest));
  }
  if (wanted.empty()) return node;

  plan::Columns read = node->columns;
  read[position] = plan::Column::fresh(read[position].type);
  const auto stamp = static_cast<std::size_t>(std::ranges::find(scan.fields, plan::kStampField) - scan.fields.begin());
  if (stamp == read.size()) {
    scan.fields.push_back(plan::kStampField);
    read.push_back(plan::Column::fresh(Type::counter()));
  }
  const plan::PlanRef times = rows_of_times(std::move(wanted));
  const plan::ExprRef on = plan::compare(plan::Function::Equal, plan::ref(read[stamp]), plan::ref(times->columns[0]));
  plan::Assignments columns;
  columns.reserve(node->columns.size());
  for (const plan::Column& column : node->columns) columns.push_back({column, plan::ref(column)});
  columns[position].expr = plan::coalesce(plan::ref(times->columns[1]), plan::ref(read[position]));
  return plan::project(plan::join(plan::JoinKind::Left, plan::make(std::move(scan), read), times, on), columns);
}

}  // namespace firn::storage
