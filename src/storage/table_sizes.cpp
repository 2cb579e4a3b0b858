#include "storage/table_sizes.h"

#include <algorithm>
#include <bit>

#include "engine/lake.h"
#include "plan/build.h"
#include "storage/json.h"
#include "storage/statement.h"
#include "storage/store.h"

namespace firn::storage {
namespace {

constexpr const char* kSizeRecord = "table_size";
constexpr std::chrono::minutes kPauseAfterFailedMeasurement{1};
/// After a slow measurement, a table is only scaled for this many times as long, so that polling cannot keep Firn busy.
constexpr std::chrono::milliseconds kSlowMeasurement{500};
constexpr int kPausePerMeasurement = 20;
/// A text of a table that was never measured counts as this many bytes.
constexpr std::int64_t kAssumedTextBytes = 16;

bool has_variable_length(const engine::StoredField& field) {
  return field.type.kind == TypeKind::Varchar || field.type.kind == TypeKind::Binary || field.type.is_semi_structured();
}

std::int64_t fixed_bytes_per_row(const engine::Layout& layout) {
  std::int64_t bytes = 0;
  for (const engine::StoredField& field : layout) {
    if (!has_variable_length(field)) bytes += field.type.kind == TypeKind::Boolean ? 1 : 8;
  }
  return bytes;
}

std::vector<FieldId> field_ids(const engine::Layout& layout) {
  std::vector<FieldId> ids;
  std::ranges::transform(layout, std::back_inserter(ids), &engine::StoredField::id);
  return ids;
}

plan::ExprRef byte_length(const plan::Column& column) {
  plan::ExprRef value = plan::ref(column);
  if (column.type.is_semi_structured()) value = plan::call(plan::Function::ToJson, {value}, Type::varchar());
  return plan::call(plan::Function::ByteLength, {value}, Type::counter());
}

}  // namespace

std::int64_t TableSizes::Sample::scaled_to(std::int64_t count) const {
  return rows <= 0 ? 0 : static_cast<std::int64_t>(Int128{bytes} * count / rows);
}

TableSize TableSizes::of(const catalog::Relation& table, const Watch& watch, Freshness freshness) {
  return of(table.id, Target::of(table).layout, watch, freshness);
}

TableSize TableSizes::of(ObjectId table, const engine::Layout& layout, const Watch& watch, Freshness freshness) {
  const ReadPoint pinned = store_.read_point();
  const std::optional<Version> version = store_.ledger().version_at(table, Instant::max());
  if (!version) return {};
  engine::Layout text;
  std::ranges::copy_if(layout, std::back_inserter(text), has_variable_length);

  std::optional<Measurement> known = last_measurement(table);
  const bool is_current = known && known->state() == version->state && known->fields == field_ids(text);
  const auto start = std::chrono::steady_clock::now();
  if (!is_current && freshness == Freshness::Current && start >= next_attempt_.load() &&
      (!known || start >= known->good_until)) {
    try {
      known = measure(*version, text, known, watch);
      const auto time = std::chrono::steady_clock::now() - start;
      if (time > kSlowMeasurement) known->good_until = start + kPausePerMeasurement * time;
      keep(*known);
    } catch (const Error&) {
      if (watch.stop.stop_requested()) throw;
      // A listing must work while a cluster is out of reach, and so makes do with the last measurement.
      next_attempt_ = std::chrono::steady_clock::now() + kPauseAfterFailedMeasurement;
    }
  }

  const std::int64_t rows = version->rows;
  const std::int64_t past_rows =
      version->removed - store_.ledger().version_after(table, Instant::min()).value_or(*version).removed;
  if (known && known->file_bytes) {
    const Sample files{known->live.rows + known->removed.rows, *known->file_bytes};
    return {rows, files.scaled_to(rows), files.scaled_to(past_rows)};
  }
  const Sample live = known && known->live.rows > 0 ? known->live : Sample{1, kAssumedTextBytes * std::ssize(text)};
  const Sample removed = known && known->removed.rows > 0 ? known->removed : live;
  const std::int64_t fixed = fixed_bytes_per_row(layout);
  return {rows, fixed * rows + live.scaled_to(rows), fixed * past_rows + removed.scaled_to(past_rows)};
}

TableSizes::Measurement TableSizes::measure(const Version& version, const engine::Layout& text,
                                            const std::optional<Measurement>& last, const Watch& watch) {
  const ObjectId table = version.table;
  const plan::TableState& state = version.state;
  Measurement next{table, state.storage, state.snapshot.highest, state.snapshot.excluded, field_ids(text)};
  next.live.rows = version.rows;
  if (engine::Lake* lake = store_.engine().lake()) {
    const engine::FileTotals files = lake->files_of(state.storage, watch);
    next.removed.rows = std::max<std::int64_t>(0, files.rows - version.rows);
    next.file_bytes = files.bytes;
    return next;
  }
  if (text.empty()) return next;

  if (last && last->storage == state.storage && last->fields == next.fields &&
      includes(state.snapshot, last->state().snapshot)) {
    const plan::Snapshot before = last->state().snapshot;
    const Sample added = read({.table = table, .state = state, .except = before}, text, watch);
    const Sample gone = read({.table = table, .state = last->state(), .except = state.snapshot}, text, watch);
    // The numbers differ if clean-up has freed some of the removed rows since.
    if (last->live.rows + added.rows - gone.rows == version.rows) {
      const Sample written =
          read({.table = table, .state = state, .except = before, .with_removed = true}, text, watch);
      next.live = last->live + added - gone;
      next.removed = last->removed + gone + (written - added);
      return next;
    }
  }
  next.live = read({.table = table, .state = state}, text, watch);
  if (version.removed == 0) return next;
  next.removed = read({.table = table, .state = state, .with_removed = true}, text, watch) - next.live;
  // The rows that a rebuild or TRUNCATE has replaced are in the physical table before this one.
  const std::vector<Version> tables =
      store_.ledger().last_version_per_storage(table, Instant::min(), version.committed);
  if (tables.size() > 1)
    next.removed = next.removed + read({.table = table, .state = tables.end()[-2].state}, text, watch);
  return next;
}

TableSizes::Sample TableSizes::read(plan::Scan scan, const engine::Layout& text, const Watch& watch) {
  scan.fields = field_ids(text);
  plan::Columns values;
  plan::Assignments lengths;
  std::vector<plan::AggregateCall> totals{plan::count_rows()};
  for (const engine::StoredField& field : text) {
    lengths.push_back(plan::assign(byte_length(values.emplace_back(plan::Column::fresh(field.type)))));
    totals.push_back({plan::AggregateFunction::Sum, {plan::ref(lengths.back().column)}, Type::number()});
  }
  const plan::PlanRef rows = plan::project(plan::make(std::move(scan), values), lengths);
  const Row sums = engine::fetch_all(store_.engine(), plan::aggregate(rows, {}, std::move(totals)), watch).at(0);
  Sample sample{as_int64(sums.front())};
  for (std::size_t i = 1; i < sums.size(); ++i) sample.bytes += is_null(sums[i]) ? 0 : as_int64(sums[i]);
  return sample;
}

std::optional<TableSizes::Measurement> TableSizes::last_measurement(ObjectId table) {
  const std::scoped_lock lock(mutex_);
  if (!measurements_) {
    measurements_.emplace();
    for (Measurement& stored : load_all<Measurement>(store_.engine(), kSizeRecord))
      measurements_->emplace(stored.table, std::move(stored));
  }
  const auto found = measurements_->find(table);
  return found == measurements_->end() ? std::nullopt : std::optional(found->second);
}

void TableSizes::keep(const Measurement& measurement) {
  const auto key = [](ObjectId table) { return std::to_string(raw(table)); };
  std::vector<engine::Record> records{{kSizeRecord, key(measurement.table), stored_text(measurement)}};
  const std::scoped_lock lock(mutex_);
  std::map<ObjectId, Measurement>& all = measurements_.value();
  // Each time that their number has doubled, those of tables that are gone are forgotten.
  if (all.insert_or_assign(measurement.table, measurement).second && std::has_single_bit(all.size())) {
    std::erase_if(all, [&](const auto& entry) {
      if (store_.ledger().version_at(entry.first, Instant::max())) return false;
      records.push_back({kSizeRecord, key(entry.first)});
      return true;
    });
  }
  store_.add_to_backlog(std::move(records));
}

}  // namespace firn::storage
