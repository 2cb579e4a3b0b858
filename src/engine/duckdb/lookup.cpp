#include "engine/duckdb/lookup.h"

#include <algorithm>

#include "engine/memory/evaluate.h"
#include "engine/memory/groups.h"
#include "engine/memory/key_ranges.h"
#include "engine/memory/operators.h"
#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::engine::duck {

using namespace plan;

namespace {

PlanRef below_rows(const PlanRef& plan) {
  return plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr ? below_rows(inputs(*plan).front()) : plan;
}

bool same_form(const Type& first, const Type& second) {
  return first.kind == second.kind && first.scale == second.scale;
}

/// Returns the position of the scan's column whose values an expression over `plan` has.
std::optional<std::size_t> origin_of(const ExprRef& expr, const PlanRef& plan) {
  // ByInstants changes only values that hold an instant, and no such value is looked up.
  if (const Call* key = expr->call_of(Function::ByInstants)) return origin_of(key->args[0], plan);
  if (const Call* cast = expr->call_of(Function::Cast)) {
    const bool keeps_value = expr->type.kind == TypeKind::Number || expr->type.kind == TypeKind::Varchar;
    return keeps_value && same_form(expr->type, cast->args[0]->type) && !can_fail(expr) ? origin_of(cast->args[0], plan)
                                                                                        : std::nullopt;
  }
  const auto* column = expr->as<ColumnRef>();
  if (column == nullptr) return std::nullopt;
  const auto position = std::ranges::find(plan->columns, column->id, &Column::id) - plan->columns.begin();
  if (position == std::ssize(plan->columns)) return std::nullopt;
  if (const auto* node = plan->as<Filter>()) return origin_of(expr, node->input);
  if (const auto* node = plan->as<Project>()) return origin_of(node->exprs[position], node->input);
  return position;
}

PlanRef with_leaf(const PlanRef& plan, const PlanRef& leaf) {
  return plan->as<Scan>() != nullptr ? leaf
                                     : map_inputs(plan, [&](const PlanRef& input) { return with_leaf(input, leaf); });
}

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

ExprRef within(const Column& column, const memory::KeyRanges& ranges) {
  const auto test = [&](Function comparison, std::int64_t bound) {
    return compare(comparison, ref(column), literal(Int128{bound}, column.type));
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

std::optional<Lookup> Lookup::of(const Join& join, bool few_on_left) {
  const bool drops_unmatched = few_on_left ? join.kind != JoinKind::Full && join.kind != JoinKind::AsOf
                                           : join.kind == JoinKind::Inner || join.kind == JoinKind::Semi;
  Lookup lookup{few_on_left ? join.left : join.right, few_on_left ? join.right : join.left};
  lookup.scan = below_rows(lookup.table);
  const auto* scan = lookup.scan->as<Scan>();
  if (!drops_unmatched || scan == nullptr || scan->except || scan->with_removed) return std::nullopt;
  std::map<FieldId, Key> keys;
  for (const memory::JoinKey& key : memory::JoinCondition(join).keys) {
    const ExprRef& value = few_on_left ? key.left : key.right;
    const std::optional<std::size_t> position = origin_of(few_on_left ? key.right : key.left, lookup.table);
    if (!position || !memory::can_evaluate(value)) continue;
    const Column& column = lookup.scan->columns[*position];
    if (value->type.kind != column.type.kind ||
        (column.type.kind == TypeKind::Number && value->type.scale > column.type.scale))
      continue;
    // Evaluating this in memory declines any value that holds an instant, which the table may spell in several ways.
    const ExprRef wanted = value->type.is_semi_structured() ? call(Function::ByInstants, {value}, value->type) : value;
    keys.try_emplace(scan->fields[*position], Key{scan->fields[*position], column, wanted, key.null_safe});
  }
  for (auto& [field, key] : keys) lookup.keys.push_back(std::move(key));
  return lookup;
}

memory::KeyFields Lookup::key_fields() const {
  memory::KeyFields fields;
  for (const Key& key : keys) fields.push_back(key.field);
  return fields;
}

PlanRef Lookup::table_over(const PlanRef& rows) const { return with_leaf(table, rows); }

WantedKeys::WantedKeys(const Lookup& lookup, const memory::RowSet& few) : lookup_(lookup), row_set_(few.rows()) {
  Exprs can_match;
  for (const Lookup::Key& key : lookup.keys) {
    const Type& type = key.column.type;
    const Column& column = columns_.emplace_back(Column::fresh(with_room_for(type, key.value->type)));
    row_set_.set(column.id, memory::conformed(memory::evaluate(key.value, few), key.value->type, type));
    if (!key.null_safe && row_set_[column.id]->has_null()) can_match.push_back(is_not_null(ref(column)));
  }
  if (!can_match.empty()) row_set_ = row_set_.pick(memory::rows_where(all_of(can_match), row_set_));
}

memory::RowSet WantedKeys::distinct() const {
  return row_set_.pick(memory::Groups(row_set_.keys(columns_), row_set_.rows()).first_rows());
}

ExprRef WantedKeys::match() const {
  Exprs tests;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    // A null-safe comparison prunes no scan.
    tests.push_back(compare(row_set_[columns_[i].id]->has_null() ? Function::Same : Function::Equal,
                            ref(lookup_.keys[i].column), ref(columns_[i])));
  }
  return all_of(tests);
}

WantedKeys::Bounds WantedKeys::bounds() const {
  // Reading several times the wanted rows takes less time than having DuckDB join.
  constexpr Int128 kMostSlack = 8;
  Exprs conditions;
  bool tight = false;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const ColumnVector& cells = *row_set_[columns_[i].id];
    if (!has_ranges(columns_[i].type, cells)) continue;
    const memory::KeyRanges ranges(cells.words());
    tight = columns_.size() == 1 && ranges.span() <= kMostSlack * row_set_.rows();
    // A join finds the least and the greatest itself.
    if (tight || ranges.ranges.size() > 1)
      conditions.push_back(within({lookup_.keys[i].column.id, columns_[i].type}, ranges));
  }
  return {all_of(conditions), tight};
}

}  // namespace firn::engine::duck
