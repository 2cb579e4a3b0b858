#include "runtime/lookup.h"

#include <algorithm>
#include <functional>
#include <map>

#include "columns/key_ranges.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "runtime/operators/casts.h"

namespace firn::runtime {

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

ExprRef within(const Column& column, const KeyRanges& ranges) {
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

bool is_fixed(const ExprRef& expr) { return columns_read(expr).empty() && !has_subquery(expr) && !is_volatile(expr); }

/// Returns the expression of the table that a condition compares with constants, and then those. Returns none for any
/// other condition.
Exprs compared_with_constants(const ExprRef& condition, const PlanRef& table) {
  if (condition->call_of(Function::Equal) == nullptr && condition->call_of(Function::In) == nullptr) return {};
  Exprs sides = children(*condition);
  if (sides.size() == 2 && is_fixed(sides[0])) std::swap(sides[0], sides[1]);
  const auto is_key = [&](const ExprRef& value) { return is_fixed(value) && same_form(value->type, sides[1]->type); };
  return origin_of(sides[0], table) && std::all_of(sides.begin() + 1, sides.end(), is_key) ? sides : Exprs{};
}

PlanRef joined_to_constants(const PlanRef& plan) {
  const auto* node = plan->as<Filter>();
  const auto* scan = node != nullptr ? below_rows(plan)->as<Scan>() : nullptr;
  if (scan == nullptr || scan->except) return plan;
  std::vector<Exprs> rows(1);
  Columns columns;
  Exprs tests;
  for (const ExprRef& condition : conjuncts(node->predicate)) {
    const Exprs sides = compared_with_constants(condition, node->input);
    // Only one list is taken, since several would multiply.
    if (sides.empty() || (sides.size() > 2 && rows.size() > 1)) continue;
    if (sides.size() > 2) rows.resize(sides.size() - 1, Exprs(rows.front()));
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(sides[sides.size() > 2 ? i + 1 : 1]);
    tests.push_back(compare(Function::Equal, sides[0], ref(columns.emplace_back(Column::fresh(sides[1]->type)))));
  }
  return tests.empty() ? plan : join(JoinKind::Semi, plan, values(std::move(rows), std::move(columns)), all_of(tests));
}

}  // namespace

std::optional<Lookup> Lookup::of(const Join& join, const JoinCondition& condition, bool few_on_left) {
  const bool drops_unmatched =
      few_on_left ? join.kind != JoinKind::Full : join.kind == JoinKind::Inner || join.kind == JoinKind::Semi;
  const PlanRef& table = few_on_left ? join.right : join.left;
  Lookup lookup{few_on_left, below_rows(table)};
  const auto* scan = lookup.scan->as<Scan>();
  if (!drops_unmatched || scan == nullptr || scan->except || scan->with_removed) return std::nullopt;
  std::map<FieldId, Key> keys;
  for (const JoinKey& key : condition.keys) {
    const ExprRef& value = few_on_left ? key.left : key.right;
    const std::optional<std::size_t> position = origin_of(few_on_left ? key.right : key.left, table);
    if (!position || !can_evaluate(value)) continue;
    const Column& column = lookup.scan->columns[*position];
    if (value->type.kind == column.type.kind && conforms(value->type, column.type))
      keys.try_emplace(scan->fields[*position], Key{column, value, key.null_safe});
  }
  if (keys.empty()) return std::nullopt;
  KeyFields fields;
  for (auto& [field, key] : keys) {
    fields.push_back(field);
    lookup.keys.push_back(std::move(key));
  }
  lookup.index = IndexShape::of(*lookup.scan, std::move(fields));
  return lookup;
}

PlanRef with_lookups(const PlanRef& plan) { return Rewriter(joined_to_constants)(plan); }

WantedKeys::WantedKeys(const Lookup& lookup, const RowSet& few, Workspace& workspace)
    : lookup_(lookup), keys_{few.rows()} {
  Buffer<std::uint8_t> cannot_match;
  for (const Lookup::Key& key : lookup.keys) {
    const Type& type = key.column.type;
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
}

std::vector<ColumnVectorRef> WantedKeys::comparable_keys() const {
  std::vector<ColumnVectorRef> keys;
  keys.reserve(keys_.columns.size());
  for (std::size_t i = 0; i < keys_.columns.size(); ++i)
    keys.push_back(comparable(keys_.columns[i], lookup_.keys[i].column.type));
  return keys;
}

Words WantedKeys::words() const { return sorted_distinct(key_words(comparable_keys(), keys_.rows)); }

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
    const Column& column = columns.emplace_back(Column::fresh(with_room_for(key.column.type, key.value->type)));
    // A null-safe comparison prunes no scan.
    matches.push_back(compare(values.has_null() ? Function::Same : Function::Equal, ref(key.column), ref(column)));
    if (!uses_ranges || !has_ranges(column.type, values)) continue;
    const KeyRanges ranges(values.words());
    const ExprRef bound = within({key.column.id, column.type}, ranges);
    if (keys_.columns.size() == 1 && ranges.span() <= kMostSlack * keys_.rows) return filter(scan, bound);
    // A join finds the least and the greatest itself.
    if (ranges.ranges.size() > 1) bounds.push_back(bound);
  }
  return join(JoinKind::Semi, filter(scan, all_of(bounds)), offer(keys_, columns), all_of(matches));
}

}  // namespace firn::runtime
