#include "runtime/changed_rows.h"

#include <algorithm>

#include "runtime/operators/casts.h"
#include "runtime/operators/logic.h"
#include "runtime/operators/numbers.h"

namespace firn::runtime {
namespace {

/// Returns the values in the form of their fields, or nothing if one needs a cast or has too many digits.
std::optional<std::vector<ColumnVectorRef>> field_values(const engine::Layout& layout, const plan::Columns& columns,
                                                         const RowSet& rows) {
  std::vector<ColumnVectorRef> values;
  values.reserve(layout.size() + 2);
  for (std::size_t i = 0; i < layout.size(); ++i) {
    const Type& type = layout[i].type;
    const Type& given = columns[i].type;
    if (!conforms(given, type) || (given.kind == TypeKind::Number && given.scale != type.scale)) return std::nullopt;
    values.push_back(conformed(rows[columns[i].id], given, type));
    if (type.kind == TypeKind::Number && !fits_precision(*values.back(), type.precision)) return std::nullopt;
  }
  return values;
}

/// `ids` is NULL for each row that is new.
std::optional<RowBlock> added_block(engine::ColumnStore& store, StorageId table, const engine::Layout& layout,
                                    const plan::Columns& fields, const RowSet& rows, ColumnVector ids) {
  std::optional<std::vector<ColumnVectorRef>> values = field_values(layout, fields, rows);
  if (!values || !store.has_room(table, layout, *values)) return std::nullopt;
  std::int64_t next = store.new_row_ids(std::ranges::count(ids.nulls, 1));
  auto& words = std::get<Words>(ids.values);
  for (std::size_t row = 0; row < ids.nulls.size(); ++row) {
    if (ids.nulls[row] != 0) words[row] = next++;
  }
  values->insert(values->begin(), share({std::move(words)}));
  return RowBlock{rows.rows(), *std::move(values)};
}

std::optional<RowBlock> removed_block(const engine::Layout& layout, const plan::Changes& changes, const RowSet& rows) {
  if (rows.rows() == 0) return RowBlock{};
  const plan::Changes::Previous& previous = changes.previous.value();
  std::optional<std::vector<ColumnVectorRef>> values = field_values(layout, previous.fields, rows);
  if (!values) return std::nullopt;
  values->insert(values->begin(), {rows[changes.row_id.id], rows[previous.stamp.id]});
  if (!IdSet().insert(values->front()->words())) throw internal_error("A change removes a row twice.");
  return RowBlock{rows.rows(), *std::move(values)};
}

}  // namespace

std::optional<ChangedRows> changed_rows(engine::ColumnStore& store, StorageId table, const engine::Layout& layout,
                                        const plan::Changes& changes, const RowSet& rows, Stamp stamp) {
  if (rows.rows() == 0) return ChangedRows{};
  const RowSet staying = rows.pick(rows_of(*rows[changes.stays.id]));
  std::optional<RowBlock> removed =
      removed_block(layout, changes, rows.pick(rows_of(negated(null_flags(*rows[changes.row_id.id])))));
  if (!removed) return std::nullopt;
  std::optional<RowBlock> added =
      added_block(store, table, layout, changes.fields, staying, *staying[changes.row_id.id]);
  if (!added) return std::nullopt;

  const auto all = static_cast<std::int64_t>(rows.rows());
  const auto gone = static_cast<std::int64_t>(removed->rows);
  const auto written = static_cast<std::int64_t>(added->rows);
  engine::RowCounts counts{all - gone, gone + written - all, all - written};
  if (changes.hidden_only) counts.hidden = std::ranges::count(rows[changes.hidden_only->id]->words(), 1);
  return ChangedRows{std::make_shared<const Write>(table, stamp, layout, *std::move(removed), *std::move(added)),
                     counts};
}

std::optional<ChangedRows> added_rows(engine::ColumnStore& store, StorageId table, const engine::Layout& layout,
                                      const plan::Columns& fields, const RowSet& rows, Stamp stamp) {
  if (rows.rows() == 0) return ChangedRows{};
  std::optional<RowBlock> added =
      added_block(store, table, layout, fields, rows, ColumnVector::filled({}, Type::counter(), rows.rows()));
  if (!added) return std::nullopt;
  return ChangedRows{std::make_shared<const Write>(table, stamp, layout, RowBlock{}, *std::move(added)),
                     {static_cast<std::int64_t>(rows.rows())}};
}

}  // namespace firn::runtime
