#include "delta/relational.h"

namespace firn::delta {

using namespace plan;

Copy::Copy(const PlanRef& original, const Columns& columns) {
  Assignments assignments;
  for (const Column& column : columns) {
    replacements[column.id] = ref(assignments.emplace_back(assign(ref(column))).column);
  }
  plan = project(original, assignments);
}

ExprRef Copy::same(const Columns& columns, Nulls nulls) const {
  const Function comparison = nulls == Nulls::Absent ? Function::Equal : Function::Same;
  Exprs tests;
  for (const Column& column : columns) tests.push_back(compare(comparison, ref(column), (*this)[column]));
  return all_of(tests);
}

PlanRef matching(const PlanRef& rows, const PlanRef& others, const Columns& columns, Nulls nulls) {
  const Copy keys(others, columns);
  return join(JoinKind::Semi, rows, keys.plan, keys.same(columns, nulls));
}

PlanRef without(const PlanRef& rows, const PlanRef& others, const Columns& columns, Nulls nulls) {
  const Copy keys(others, columns);
  return join(JoinKind::Anti, rows, keys.plan, keys.same(columns, nulls));
}

PlanRef stack(const std::vector<PlanRef>& parts, const Columns& columns) {
  std::vector<PlanRef> branches;
  branches.reserve(parts.size());
  for (const PlanRef& part : parts) branches.push_back(keep(part, columns));
  return union_all(std::move(branches), columns);
}

Assignments assignments_of(const Plan& project) {
  const Exprs& exprs = std::get<Project>(project.node).exprs;
  Assignments assignments;
  for (std::size_t i = 0; i < exprs.size(); ++i) assignments.push_back({project.columns[i], exprs[i]});
  return assignments;
}

Replacements definitions_of(const Plan& project) {
  Replacements definitions;
  for (const auto& [column, expr] : assignments_of(project)) definitions[column.id] = expr;
  return definitions;
}

Replacements columns_in_branch(const Plan& all, const Plan& branch) {
  Replacements positions;
  auto own = branch.columns.begin();
  for (const Column& column : all.columns) positions[column.id] = ref(*own++);
  return positions;
}

Column column_of(const ExprRef& reference) { return {std::get<ColumnRef>(reference->node).id, reference->type}; }

ExprRef differ(ExprRef a, ExprRef b) { return negation(compare(Function::Same, std::move(a), std::move(b))); }

ExprRef without_widening(const ExprRef& expr) {
  const Call* cast = expr->call_of(Function::Cast);
  if (cast == nullptr || can_fail(expr)) return expr;
  const Type& from = cast->args.front()->type;
  return from.kind == expr->type.kind && from.scale == expr->type.scale ? cast->args.front() : expr;
}

Replacements nulls_for(const Columns& columns) {
  Replacements nulls;
  for (const Column& column : columns) nulls[column.id] = null_of(column.type);
  return nulls;
}

ExprRef Equality::test() const { return compare(null_safe ? Function::Same : Function::Equal, first, second); }

std::optional<Equality> as_equality(const ExprRef& conjunct, const ColumnSet& first, const ColumnSet& second) {
  const bool null_safe = conjunct->call_of(Function::Same) != nullptr;
  if (!null_safe && conjunct->call_of(Function::Equal) == nullptr) return std::nullopt;
  const auto belongs = [](const ExprRef& expr, const ColumnSet& side) {
    return reads_any(expr, side) && reads_only(expr, side);
  };
  const Exprs& sides = children(*conjunct);
  if (belongs(sides[0], first) && belongs(sides[1], second)) return Equality{sides[0], sides[1], null_safe};
  if (belongs(sides[1], first) && belongs(sides[0], second)) return Equality{sides[1], sides[0], null_safe};
  return std::nullopt;
}

ExprRef Inequality::test(ExprRef own, ExprRef other) const {
  if (!first_is_above) own.swap(other);
  return compare(is_strict ? Function::Greater : Function::GreaterEqual, std::move(own), std::move(other));
}

std::optional<Inequality> as_inequality(const ExprRef& conjunct, const ColumnSet& first, const ColumnSet& second) {
  const auto is = [&](Function function) { return conjunct->call_of(function) != nullptr; };
  const bool is_greater = is(Function::Greater) || is(Function::GreaterEqual);
  if ((!is_greater && !is(Function::Less) && !is(Function::LessEqual)) || can_fail(conjunct)) return std::nullopt;
  const Exprs& sides = children(*conjunct);
  if (sides[0]->type.kind != sides[1]->type.kind || sides[0]->type.is_semi_structured()) return std::nullopt;
  const std::optional<Equality> pair = as_equality(compare(Function::Equal, sides[0], sides[1]), first, second);
  if (!pair) return std::nullopt;
  return Inequality{pair->first, pair->second, is_greater == (pair->first == sides[0]),
                    is(Function::Greater) || is(Function::Less)};
}

std::optional<SimpleMatch> SimpleMatch::of(const ExprRef& on, const Columns& first, const Columns& second) {
  const ColumnSet own = ids_of(first);
  const ColumnSet other = ids_of(second);
  SimpleMatch match;
  for (const ExprRef& conjunct : conjuncts(on)) {
    if (std::optional<Equality> key = as_equality(conjunct, own, other)) {
      match.keys.push_back(*std::move(key));
    } else if (!reads_only(conjunct, own)) {
      if (match.bound) return std::nullopt;
      match.bound = as_inequality(conjunct, own, other);
      if (!match.bound) return std::nullopt;
    }
  }
  return match;
}

bool is_one_scan(const PlanRef& plan) {
  const bool passes = plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr;
  return passes ? is_one_scan(inputs(*plan).front()) : plan->as<Scan>() != nullptr;
}

Ordering reversed(Ordering order) {
  for (SortKey& key : order) key = {key.column, !key.descending, !key.nulls_first};
  return order;
}

Columns columns_of(const Ordering& order) {
  Columns columns;
  for (const SortKey& key : order) columns.push_back(key.column);
  return columns;
}

}  // namespace firn::delta
