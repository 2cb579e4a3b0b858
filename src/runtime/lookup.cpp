#include "runtime/lookup.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "plan/build.h"
#include "plan/traverse.h"
#include "runtime/operators/casts.h"

namespace firn::runtime {

using namespace plan;

namespace {

using Replacements = std::map<ColumnId, ExprRef>;

PlanRef below_rows(const PlanRef& plan) {
  return plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr ? below_rows(inputs(*plan).front()) : plan;
}

bool same_form(const Type& first, const Type& second) {
  return first.kind == second.kind && first.scale == second.scale;
}

/// Returns an expression of the rows of `plan`, which is filters and projections over a scan, as one of that scan's
/// columns. Returns null if it reads any other column, or grows too large.
ExprRef over_scan(const ExprRef& expr, const PlanRef& plan) {
  constexpr int kMostParts = 1000;
  int parts = 0;
  if (contains(expr, [&](const Expr& /*part*/) { return ++parts > kMostParts; })) return nullptr;
  if (const auto* node = plan->as<Filter>()) return over_scan(expr, node->input);
  ColumnSet read = columns_read(expr);
  const auto* node = plan->as<Project>();
  Replacements definitions;
  for (std::size_t i = 0; i < plan->columns.size(); ++i) {
    if (read.erase(plan->columns[i].id) > 0 && node != nullptr) definitions[plan->columns[i].id] = node->exprs[i];
  }
  if (!read.empty()) return nullptr;
  return node == nullptr ? expr : over_scan(replace_columns(expr, definitions), node->input);
}

/// Returns the conjuncts of the filters in `plan` as expressions of its scan, lowest first, or nothing if one has none.
std::optional<Exprs> filters_of(const PlanRef& plan) {
  if (plan->as<Scan>() != nullptr) return Exprs{};
  std::optional<Exprs> filters = filters_of(inputs(*plan).front());
  const auto* node = plan->as<Filter>();
  for (const ExprRef& conjunct : filters&& node != nullptr ? conjuncts(node->predicate) : Exprs{}) {
    const ExprRef test = over_scan(conjunct, plan);
    if (!test || !can_evaluate(test)) return std::nullopt;
    filters->push_back(test);
  }
  return filters;
}

/// Strips the casts that change no value. For an equality it strips ByInstants too, which changes only values that hold
/// an instant, since no such value is looked up.
ExprRef bare(const ExprRef& expr, bool is_equated) {
  if (const Call* key = expr->call_of(Function::ByInstants); key != nullptr && is_equated)
    return bare(key->args[0], true);
  const Call* cast = expr->call_of(Function::Cast);
  const bool keeps_value =
      cast != nullptr && (expr->type.kind == TypeKind::Number || expr->type.kind == TypeKind::Varchar);
  return keeps_value && same_form(expr->type, cast->args[0]->type) && !can_fail(expr) ? bare(cast->args[0], is_equated)
                                                                                      : expr;
}

bool is_lasting(const ExprRef& term) {
  // The clock comes as such a literal, so the next refresh would want another index.
  const auto is_instant = [](const Expr& part) {
    return part.as<Literal>() != nullptr && part.type.kind == TypeKind::TimestampLtz;
  };
  return can_evaluate(term) && !is_volatile(term) && !contains(term, is_instant);
}

/// Returns what an index must hold for an expression of the table's rows, or null if none can.
ExprRef indexable(const ExprRef& expr, const PlanRef& table, bool is_equated) {
  ExprRef term = over_scan(expr, table);
  if (!term) return nullptr;
  term = bare(term, is_equated);
  if (can_fail(term)) {
    // It need not have a value in a row that the query drops.
    const std::optional<Exprs> filters = filters_of(table);
    if (!filters) return nullptr;
    for (const ExprRef& test : std::views::reverse(*filters)) term = if_else(test, term, null_of(term->type));
  }
  return is_lasting(term) ? term : nullptr;
}

/// Returns an expression of the scan's columns as a term of an index's key.
ExprRef as_term(const ExprRef& expr, const Plan& scan) {
  return substitute(expr, [&](const ExprRef& part) -> ExprRef {
    const auto* column = part->as<ColumnRef>();
    if (column == nullptr) return nullptr;
    const auto position = std::ranges::find(scan.columns, column->id, &Column::id) - scan.columns.begin();
    return ref(key_column(std::get<Scan>(scan.node).fields[position], part->type));
  });
}

std::optional<Lookup::Ordered> ordered_for(const Join& join, const Plan& scan, IndexKey key) {
  const Seek& seek = *join.seek;
  std::optional<Exprs> filters = filters_of(join.left);
  if (!filters) return std::nullopt;
  const auto term_for = [&](const Column& column) {
    const ExprRef term = indexable(ref(column), join.left, false);
    return term ? as_term(term, scan) : nullptr;
  };
  const bool is_reversed = !seek.order.empty() && seek.order.front().descending;
  key.is_ordered = true;
  for (const SortKey& each : seek.order) {
    key.order.push_back({term_for(each.column), each.descending != is_reversed, each.nulls_first != is_reversed});
    if (!key.order.back().value) return std::nullopt;
  }
  if (seek.interval_end) key.interval_end = term_for(*seek.interval_end);
  if (seek.interval_end && !key.interval_end) return std::nullopt;
  return Lookup::Ordered{join.seek, IndexShape::of(scan, std::move(key)), is_reversed, *std::move(filters)};
}

std::optional<IndexShape> partial_for(const PlanRef& table, const Plan& scan, IndexKey key) {
  for (const ExprRef& test : filters_of(table).value_or(Exprs())) {
    if (!can_fail(test) && is_lasting(test)) key.filters.push_back(as_term(test, scan));
  }
  if (key.filters.empty()) return std::nullopt;
  return IndexShape::of(scan, std::move(key));
}

/// Returns whether a lookup's Seek wants one row of each key, no matter which, and key words can tell the keys apart.
bool one_serves(const Lookup& lookup) {
  if (!lookup.ordered || !lookup.ordered->filters.empty() || lookup.keys.size() != 1) return false;
  const ExprRef& key = lookup.keys[0].own;
  const auto wants_one = [](const Stretch& stretch) {
    return stretch.count && !stretch.with_ties && equal(stretch.count, integer(1));
  };
  return key->as<ColumnRef>() != nullptr && (key->type.kind == TypeKind::Number || key->type.kind == TypeKind::Date) &&
         lookup.ordered->seek->order.empty() && std::ranges::all_of(lookup.ordered->seek->stretches, wants_one);
}

bool is_fixed(const ExprRef& expr) { return columns_read(expr).empty() && !has_subquery(expr) && !is_volatile(expr); }

/// Returns the expression of the table that a condition compares with constants, and then those. Returns none for any
/// other condition.
Exprs compared_with_constants(const ExprRef& condition, const PlanRef& table) {
  if (condition->call_of(Function::Equal) == nullptr && condition->call_of(Function::In) == nullptr) return {};
  Exprs sides = children(*condition);
  if (sides.size() == 2 && is_fixed(sides[0])) std::swap(sides[0], sides[1]);
  const auto is_key = [&](const ExprRef& value) { return is_fixed(value) && same_form(value->type, sides[1]->type); };
  const ExprRef own = over_scan(sides[0], table);
  return own && bare(own, true)->as<ColumnRef>() != nullptr && std::all_of(sides.begin() + 1, sides.end(), is_key)
             ? sides
             : Exprs{};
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
  std::map<std::string, Key> keys;
  for (const JoinKey& key : condition.keys) {
    const ExprRef& value = few_on_left ? key.left : key.right;
    const ExprRef own = indexable(few_on_left ? key.right : key.left, table, true);
    if (!own || (columns_read(own).empty() && !join.seek)) continue;
    if (can_evaluate(value) && value->type.kind == own->type.kind && conforms(value->type, own->type))
      keys.try_emplace(term_name(as_term(own, *lookup.scan)), Key{own, value, key.null_safe});
  }
  IndexKey index_key;
  for (auto& [name, key] : keys) {
    index_key.equal.push_back(as_term(key.own, *lookup.scan));
    lookup.keys.push_back(std::move(key));
  }
  // A Seek counts matches, so the index must know all that makes one.
  if (join.seek && !few_on_left && keys.size() == condition.keys.size() && !condition.rest)
    lookup.ordered = ordered_for(join, *lookup.scan, index_key);
  if (keys.empty() && !lookup.ordered) return std::nullopt;
  if (!keys.empty()) lookup.partial = partial_for(table, *lookup.scan, index_key);
  lookup.one_serves = runtime::one_serves(lookup);
  lookup.index = IndexShape::of(*lookup.scan, std::move(index_key));
  return lookup;
}

PlanRef with_lookups(const PlanRef& plan) { return Rewriter(joined_to_constants)(plan); }

}  // namespace firn::runtime
