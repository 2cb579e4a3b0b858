#include "connectors/row_changes.h"

#include <algorithm>
#include <set>

#include "base/bytes.h"
#include "base/overloaded.h"
#include "plan/build.h"
#include "plan/fed_rows.h"

namespace firn::connectors {

using namespace plan;

namespace {

std::vector<Type> field_types(const catalog::Relation& table) {
  std::vector<Type> types;
  for (const catalog::Field& field : table.fields) types.push_back(field.type);
  return types;
}

/// Returns the table's rows as the statement sees them: its fields, the row id and the stamp.
PlanRef scan_with_stamps(const catalog::Relation& table) {
  Scan scan{table.id};
  Columns columns;
  for (const catalog::Field& field : table.fields) {
    scan.fields.push_back(field.id);
    columns.push_back(Column::fresh(field.type));
  }
  for (const FieldId hidden : {kRowIdField, kStampField}) {
    scan.fields.push_back(hidden);
    columns.push_back(Column::fresh(Type::counter()));
  }
  return make(std::move(scan), std::move(columns));
}

}  // namespace

std::string RowChanges::key_text(const Row& row) const {
  std::string text;
  ByteWriter out(text);
  for (const std::size_t column : key_.columns) {
    out.put(static_cast<char>(row[column].index()));
    std::visit(Overloaded{[](std::monostate /*null*/) {}, [&](const std::string& bytes) { out.put_text(bytes); },
                          [&](auto number) { out.put(number); }},
               row[column]);
  }
  return text;
}

std::size_t RowChanges::take(const Row& old) {
  for (; indexed_ < entries_.size(); ++indexed_) by_key_.emplace(key_text(entries_[indexed_].row), indexed_);
  const std::string text = key_text(old);
  if (const auto pending = by_key_.extract(text)) return pending.mapped();

  Entry& entry = entries_.emplace_back(Entry{.occurrence = key_.is_unique ? 1 : ++occurrences_[text]});
  for (const std::size_t column : key_.columns) entry.stored_key.push_back(old[column]);
  ++stored_rows_;
  return indexed_++;
}

void RowChanges::insert(Row row) { entries_.push_back({.row = std::move(row)}); }

void RowChanges::update(const Row& old, Row row, const std::vector<std::size_t>& unchanged) {
  const std::size_t position = take(old);
  Entry& entry = entries_[position];
  std::vector<std::size_t> stored;
  for (const std::size_t column : unchanged) {
    if (std::ranges::count(key_.columns, column) > 0) {
      row[column] = old[column];
    } else if (entry.row.empty() || std::ranges::count(entry.unchanged, column) > 0) {
      stored.push_back(column);
    } else {
      row[column] = std::move(entry.row[column]);
    }
  }
  entry.row = std::move(row);
  entry.unchanged = std::move(stored);
  by_key_.emplace(key_text(entry.row), position);
}

void RowChanges::remove(const Row& old) {
  Entry& entry = entries_[take(old)];
  entry.stays = false;
  entry.row.assign(old.size(), {});
}

void RowChanges::truncate() {
  clear();
  is_truncated_ = true;
}

PlanRef RowChanges::new_rows(const catalog::Relation& table) const {
  const std::vector<Type> types = field_types(table);
  const auto batch = std::make_shared<ColumnBatch>(empty_batch(types));
  for (const Entry& entry : entries_) {
    if (entry.stays && entry.stored_key.empty()) batch->add(entry.row);
  }
  const PlanRef rows = batch_rows(batch, types);
  return batch->rows() > 0 ? rows : empty(rows->columns);
}

// The result has whether each row stays, its new fields, and then the columns of `stored`.
PlanRef RowChanges::changed_rows(const catalog::Relation& table, const PlanRef& stored) const {
  std::set<std::size_t> kept;
  for (const Entry& entry : entries_) kept.insert(entry.unchanged.begin(), entry.unchanged.end());

  // The batch has the fields, the stored key, a flag for each column that some row keeps, the occurrence and `stays`.
  std::vector<Type> types = field_types(table);
  const std::size_t width = types.size();
  for (const std::size_t column : key_.columns) types.push_back(table.fields[column].type);
  types.insert(types.end(), kept.size(), Type::boolean());
  types.insert(types.end(), {Type::counter(), Type::boolean()});
  const auto batch = std::make_shared<ColumnBatch>(empty_batch(types));
  for (const Entry& entry : entries_) {
    if (entry.stored_key.empty()) continue;
    auto next = batch->columns.begin();
    for (const Value& value : entry.row) next++->add(value, batch->strings);
    for (const Value& value : entry.stored_key) next++->add(value, batch->strings);
    for (const std::size_t column : kept) next++->add(std::ranges::count(entry.unchanged, column) > 0, batch->strings);
    next++->add_integer(entry.occurrence);
    next->add(entry.stays, batch->strings);
  }

  const auto same_key = [&](const PlanRef& changes) {
    Exprs tests;
    for (std::size_t i = 0; i < key_.columns.size(); ++i) {
      tests.push_back(compare(key_.is_unique ? Function::Equal : Function::Same, ref(changes->columns[width + i]),
                              ref(stored->columns[key_.columns[i]])));
    }
    return all_of(tests);
  };
  const PlanRef changes = batch_rows(batch, types);
  PlanRef candidates = stored;
  ExprRef matches = same_key(changes);
  if (!key_.is_unique) {
    Columns key;
    for (const std::size_t column : key_.columns) key.push_back(stored->columns[column]);
    const PlanRef wanted = batch_rows(batch, types);
    candidates = number_rows(join(JoinKind::Semi, stored, wanted, same_key(wanted)), key, {{stored->columns[width]}});
    matches = all_of(
        {matches, compare(Function::Equal, ref(changes->columns[types.size() - 2]), ref(candidates->columns.back()))});
  }

  Assignments outputs{assign(ref(changes->columns.back()))};
  std::size_t flag = width + key_.columns.size();
  for (std::size_t i = 0; i < width; ++i) {
    const ExprRef value = ref(changes->columns[i]);
    outputs.push_back(
        assign(kept.contains(i) ? if_else(ref(changes->columns[flag++]), ref(stored->columns[i]), value) : value));
  }
  for (const Column& column : stored->columns) outputs.push_back(assign(ref(column)));
  return project(join(JoinKind::Inner, changes, candidates, matches), outputs);
}

void RowChanges::anticipate(storage::Store& store, const catalog::Relation& table, Duration budget,
                            const Watch& watch) const {
  if (const std::optional<storage::Version> version = store.ledger().version_at(table.id, Instant::max()))
    store.engine().anticipate({{.rows = changed_rows(table, storage::scan_of(scan_with_stamps(table), *version))}},
                              budget, watch);
}

bool RowChanges::apply(storage::Statement& statement, const catalog::Relation& table) const {
  const storage::Target target = storage::Target::of(table);
  const PlanRef added = new_rows(table);
  if (is_truncated_) {
    statement.replace(target, added);
    return stored_rows_ == 0;
  }
  if (stored_rows_ == 0) {
    if (!plan::is_empty(added)) statement.append(target, added);
    return true;
  }

  const PlanRef stored = scan_with_stamps(table);
  const PlanRef changed = changed_rows(table, stored);
  Assignments padded{assign(boolean(true))};
  for (const Column& column : added->columns) padded.push_back(assign(ref(column)));
  for (const Column& column : stored->columns) padded.push_back(assign(null_of(column.type)));
  const PlanRef rows = union_all({changed, project(added, padded)}, fresh_like(changed->columns));

  const auto fields = rows->columns.begin() + 1;
  const auto old_fields = fields + std::ssize(table.fields);
  const auto hidden = old_fields + std::ssize(table.fields);
  const engine::RowCounts counts = statement.apply(target, {.rows = rows,
                                                            .row_id = hidden[0],
                                                            .stays = rows->columns.front(),
                                                            .fields = {fields, old_fields},
                                                            .previous = {{hidden[1], {old_fields, hidden}}}});
  return counts.updated + counts.deleted == stored_rows_;
}

}  // namespace firn::connectors
