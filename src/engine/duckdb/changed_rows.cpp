#include "engine/duckdb/changed_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/join.h"
#include "engine/duckdb/scalar/scalar.h"
#include "engine/duckdb/tables.h"
#include "engine/memory/evaluate.h"
#include "engine/memory/key_ranges.h"
#include "plan/build.h"

namespace firn::engine::duck {

using namespace plan;

namespace {

memory::RowSet where(const memory::RowSet& rows, const ExprRef& condition) {
  return rows.pick(memory::rows_where(condition, rows));
}

ColumnVector with_new_ids(ColumnVector ids, std::atomic<std::int64_t>& last_row_id) {
  std::int64_t last = last_row_id.fetch_add(std::ranges::count(ids.nulls, 1));
  for (std::size_t row = 0; row < ids.nulls.size(); ++row) {
    if (ids.nulls[row] != 0) std::get<Words>(ids.values)[row] = ++last;
  }
  ids.nulls.clear();
  return ids;
}

std::string print_range(const memory::KeyRanges::Range& range) {
  return range.first == range.last ? fmt::format("id={}", range.first)
                                   : fmt::format("id BETWEEN {} AND {}", range.first, range.last);
}

}  // namespace

ChangedRows::ChangedRows(const Layout& layout, const Changes& changes, const memory::RowSet& rows, Stamp stamp,
                         std::atomic<std::int64_t>& last_row_id)
    : removed{where(rows, is_not_null(ref(changes.row_id))),
              merge({changes.row_id, changes.previous.value().stamp}, changes.previous.value().fields)},
      added{where(rows, ref(changes.stays)), merge({changes.row_id}, changes.fields)},
      row_id_(changes.row_id),
      born_(removed.columns[1]),
      ids_{removed.row_set, {row_id_}},
      added_columns_{row_id_, Column::fresh(Type::counter())},
      added_fields_{kRowIdField, kStampField} {
  added.row_set.set(row_id_.id, share(with_new_ids(*added.row_set[row_id_.id], last_row_id)));
  added.row_set.set(added_columns_[1].id,
                    share(ColumnVector::filled(Int128{stamp}, Type::counter(), added.row_set.rows())));
  for (std::size_t i = 0; i < layout.size(); ++i) {
    added_columns_.push_back(changes.fields[i]);
    added_fields_.push_back(layout[i].id);
  }
  const auto all = static_cast<std::int64_t>(rows.rows());
  const auto gone = static_cast<std::int64_t>(removed.row_set.rows());
  const auto written = static_cast<std::int64_t>(added.row_set.rows());
  counts = {all - gone, gone + written - all, all - written};
  if (changes.hidden_only) counts.hidden = std::ssize(memory::rows_where(ref(*changes.hidden_only), rows));
}

ColumnVectorRef ChangedRows::removed_ids() const {
  return removed.row_set.rows() > 0 ? removed.row_set[row_id_.id] : nullptr;
}

std::string ChangedRows::print_deletion(StorageId table, const Optimizations& optimizations) const {
  constexpr std::size_t kLongestList = 8;
  std::vector<std::string> conditions;
  bool exact = false;
  if (optimizations.has(Optimization::KeyRanges)) {
    const memory::KeyRanges ids(removed_ids()->words());
    exact = ids.span() == removed.row_set.rows();
    if (!exact && removed.row_set.rows() <= kLongestList) {
      exact = true;
      conditions.push_back(fmt::format("id IN ({})", fmt::join(removed_ids()->words(), ",")));
    } else if (exact || ids.ranges.size() > 1) {
      conditions.push_back('(' + join_text(ids.ranges, " OR ", print_range) + ')');
    }
    // A row keeps its id through updates, so in a table that has many, only the stamps are in order.
    const auto [oldest, newest] = std::ranges::minmax(removed.row_set[born_.id]->words());
    conditions.push_back(fmt::format("born BETWEEN {} AND {}", oldest, newest));
  }
  if (!exact) conditions.push_back(fmt::format("id IN (SELECT {} FROM {})", print_column(row_id_.id), ids_.item()));
  return fmt::format("DELETE FROM {} WHERE {}", live_table(table), join_text(conditions, " AND "));
}

}  // namespace firn::engine::duck
