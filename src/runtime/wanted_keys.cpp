#include "runtime/wanted_keys.h"

#include <algorithm>

#include "columns/key_ranges.h"
#include "plan/build.h"
#include "runtime/indexes/sort_keys.h"
#include "runtime/operators/casts.h"
#include "runtime/stretch_spans.h"

namespace firn::runtime {

using namespace plan;

namespace {

/// A wanted number may have more digits than any in the table.
Type with_room_for(const Type& type, const Type& wanted) {
  const bool lacks_digits = leading_digits(wanted) > leading_digits(type);
  return type.kind == TypeKind::Number && lacks_digits ? Type::number(kMaxPrecision, type.scale) : type;
}

bool has_ranges(const Type& type, const ColumnVector& cells) {
  if (!std::holds_alternative<Words>(cells.values) || cells.has_null()) return false;
  // A literal can have only the years 1 to 9999.
  const auto is_writable = [](std::int64_t day) { return day >= -719162 && day <= 2932896; };
  if (type.kind == TypeKind::Date) return std::ranges::all_of(cells.words(), is_writable);
  return type.kind == TypeKind::Number || type.kind == TypeKind::TimestampNtz || type.kind == TypeKind::TimestampLtz;
}

ExprRef within(const ExprRef& column, const Type& type, const KeyRanges& ranges) {
  const auto test = [&](Function comparison, std::int64_t bound) {
    return compare(comparison, ref({std::get<ColumnRef>(column->node).id, type}), literal(Int128{bound}, type));
  };
  Exprs alternatives;
  for (const auto& [first, last] : ranges.ranges) {
    alternatives.push_back(first == last
                               ? test(Function::Equal, first)
                               : all_of({test(Function::GreaterEqual, first), test(Function::LessEqual, last)}));
  }
  return any_of(alternatives);
}

}  // namespace

WantedKeys::WantedKeys(const Lookup& lookup, const RowSet& few, Workspace& workspace)
    : lookup_(lookup), few_(few), keys_{few.rows()} {
  Buffer<std::uint8_t> cannot_match;
  for (const Lookup::Key& key : lookup.keys) {
    const Type& type = key.own->type;
    const ColumnVector& values =
        *keys_.columns.emplace_back(conformed(evaluate(key.value, few, workspace), key.value->type, type));
    if (type.is_semi_structured() && has_instants(values)) throw Declined();
    if (!key.null_safe && values.has_null()) cannot_match = either_null({{}, std::move(cannot_match)}, values);
  }
  if (cannot_match.empty()) return;
  Rows rows;
  for (std::uint32_t row = 0; row < cannot_match.size(); ++row) {
    if (cannot_match[row] == 0) rows.push_back(row);
  }
  keys_ = gather(keys_, rows);
  few_ = few.pick(std::move(rows));
}

std::vector<ColumnVectorRef> WantedKeys::comparable_keys() const {
  std::vector<ColumnVectorRef> keys;
  keys.reserve(keys_.columns.size());
  for (std::size_t i = 0; i < keys_.columns.size(); ++i)
    keys.push_back(comparable(keys_.columns[i], lookup_.keys[i].own->type));
  return keys;
}

WantedWords WantedKeys::words() const {
  return {sorted_distinct(key_words(comparable_keys(), keys_.rows)), lookup_.one_serves};
}

WantedSpans WantedKeys::spans(Workspace& workspace) const {
  const Lookup::Ordered& ordered = lookup_.ordered.value();
  std::vector<std::string> prefixes(keys_.rows);
  for (const ColumnVectorRef& values : comparable_keys()) {
    for (std::size_t row = 0; row < keys_.rows; ++row) append_term(prefixes[row], *values, row);
  }
  WantedSpans wanted;
  for (const Stretch& stretch : ordered.seek->stretches) add_spans(ordered, stretch, few_, prefixes, workspace, wanted);
  if (!ordered.filters.empty()) {
    wanted.counted = [&workspace, passes = all_of(ordered.filters), scan = lookup_.scan](const RowBlock& rows) {
      return rows_where(passes, RowSet(rows, scan->columns), workspace);
    };
  }
  return wanted;
}

PlanRef WantedKeys::in_store(const PlanRef& scan, bool uses_ranges,
                             const std::function<PlanRef(RowBlock, const Columns&)>& offer) const {
  // Reading several times the wanted rows takes less time than having DuckDB join.
  constexpr Int128 kMostSlack = 8;
  Columns columns;
  Exprs bounds;
  Exprs matches;
  for (std::size_t i = 0; i < keys_.columns.size(); ++i) {
    const Lookup::Key& key = lookup_.keys[i];
    const ColumnVector& values = *keys_.columns[i];
    const Column& column = columns.emplace_back(Column::fresh(with_room_for(key.own->type, key.value->type)));
    // A null-safe comparison prunes no scan.
    matches.push_back(compare(values.has_null() ? Function::Same : Function::Equal, key.own, ref(column)));
    if (!uses_ranges || key.own->as<ColumnRef>() == nullptr || !has_ranges(column.type, values)) continue;
    const KeyRanges ranges(values.words());
    const ExprRef bound = within(key.own, column.type, ranges);
    if (keys_.columns.size() == 1 && ranges.span() <= kMostSlack * sorted_distinct(values.words()).size())
      return filter(scan, bound);
    // A join finds the least and the greatest itself.
    if (ranges.ranges.size() > 1) bounds.push_back(bound);
  }
  if (matches.empty()) return scan;
  return join(JoinKind::Semi, filter(scan, all_of(bounds)), offer(keys_, columns), all_of(matches));
}

}  // namespace firn::runtime
