// Subqueries become joins of two kinds: a mark join for "is there a row", and a join to an aggregate for "what is the
// value". SQL's third truth value is put together from those two.
#include <algorithm>

#include "delta/prepare/passes.h"
#include "delta/prepare/unnest.h"

namespace firn::delta {

using namespace plan;

namespace {

AggregateCall over(AggregateFunction function, const Column& column) {
  return {function, {ref(column)}, function == AggregateFunction::Count ? Type::counter() : column.type};
}

ExprRef more_than(const ExprRef& count, std::int64_t bound) {
  return compare(Function::Greater, count, integer(bound));
}

ExprRef three_valued(const ExprRef& certain, const ExprRef& possible) {
  return call(Function::Case, {certain, boolean(true), possible, null_of(Type::boolean()), boolean(false)},
              Type::boolean());
}

/// A plan with the filters taken off its top, through projections. What is left has the columns that they read.
struct Peeled {
  PlanRef plan;
  Exprs conditions;
  Replacements definitions;
};

Peeled peel(const PlanRef& plan, const PlanRef& outer) {
  if (!is_correlated(plan, outer)) return {plan, {}, {}};
  if (const auto* node = plan->as<Filter>()) {
    Peeled below = peel(node->input, outer);
    for (const ExprRef& conjunct : conjuncts(replace_columns(node->predicate, below.definitions))) {
      if (reads_any(conjunct, ids_of(outer->columns)) || can_fail(conjunct)) {
        below.conditions.push_back(conjunct);
      } else {
        below.plan = filter(below.plan, conjunct);
      }
    }
    return below;
  }
  if (const auto* node = plan->as<Project>()) {
    Peeled below = peel(node->input, outer);
    for (const auto& [column, expr] : assignments_of(*plan))
      below.definitions[column.id] = replace_columns(expr, below.definitions);
    return below;
  }
  return {plan, {}, {}};
}

/// Joins onto one input whatever the subqueries of its expressions need.
class Joiner {
 public:
  explicit Joiner(const PlanRef& input) : input_(input), plan_(input) {}

  [[nodiscard]] const PlanRef& plan() const { return plan_; }

  ExprRef value(const ExprRef& expr) {
    return substitute(expr, [&](const ExprRef& part) -> ExprRef {
      const auto* node = part->as<Subquery>();
      if (node == nullptr) return nullptr;
      if (node->kind == Subquery::Kind::Scalar) return scalar(node->plan, part->origin);
      return node->kind == Subquery::Kind::Exists ? exists(node->plan, boolean(true)) : quantified(*node, true);
    });
  }

  /// Rewrites a conjunct of WHERE, where NULL is as good as FALSE.
  ExprRef condition(const ExprRef& expr) {
    const auto* node = expr->as<Subquery>();
    return node != nullptr && node->kind == Subquery::Kind::Any ? quantified(*node, false) : value(expr);
  }

 private:
  /// Joins in an aggregate without GROUP BY, and gives its columns' values.
  Replacements totals(const PlanRef& total) {
    if (!is_correlated(total, input_)) {
      const Copy once(total);
      plan_ = join(JoinKind::Inner, plan_, once.plan, boolean(true));
      return once.replacements;
    }
    const auto [groups, results] = unnest_aggregate(total, input_);
    plan_ = join(JoinKind::Left, plan_, groups.plan, groups.condition());
    return results;
  }

  /// Joins in flags over all of an uncorrelated plan. They seldom change, so the rows that read them seldom do.
  Exprs flags(const PlanRef& total, const Exprs& exprs) {
    Assignments assignments;
    for (const ExprRef& expr : exprs) assignments.push_back(assign(expr));
    const PlanRef row = project(total, assignments);
    plan_ = join(JoinKind::Inner, plan_, row, boolean(true));
    return refs(row->columns);
  }

  /// Returns the values of a plan that is an aggregate without GROUP BY under projections, and so has exactly one row.
  std::optional<Replacements> single_row(const PlanRef& plan) {
    if (const auto* node = plan->as<Aggregate>(); node != nullptr && node->keys.empty()) return totals(plan);
    const auto* node = plan->as<Project>();
    const std::optional<Replacements> below = node != nullptr ? single_row(node->input) : std::nullopt;
    if (!below) return std::nullopt;
    Replacements values = definitions_of(*plan);
    for (auto& [column, expr] : values) expr = replace_columns(expr, *below);
    return values;
  }

  ExprRef scalar(const PlanRef& plan, const std::shared_ptr<const Origin>& origin) {
    const Column& column = plan->columns.front();
    if (const auto values = single_row(plan)) return values->at(column.id);
    const PlanRef total = aggregate(plan, {}, {count_rows(), over(AggregateFunction::Min, column)});
    const Replacements values = totals(total);
    ExprRef error = fail(errc::kTooManyRows, text("Single-row subquery returns more than one row."), column.type);
    if (origin) error = with_origin(error, *origin);
    return if_else(more_than(values.at(total->columns[0].id), 1), error, values.at(total->columns[1].id));
  }

  /// Returns an expression that says whether some row of `plan` passes `test`.
  ExprRef exists(const PlanRef& plan, const ExprRef& test) {
    if (!is_correlated(plan, input_) && is_constant(test, true)) {
      const PlanRef total = aggregate(plan, {}, {count_rows()});
      return flags(total, {more_than(ref(total->columns[0]), 0)}).front();
    }
    Peeled peeled = peel(plan, input_);
    if (is_correlated(peeled.plan, input_)) {
      const Unnested unnested = unnest(plan, input_);
      peeled = {unnested.plan, {unnested.condition()}, {}};
    }
    peeled.conditions.push_back(replace_columns(test, peeled.definitions));
    const Column mark = Column::fresh(Type::boolean());
    plan_ = mark_join(plan_, peeled.plan, all_of(peeled.conditions), mark);
    return ref(mark);
  }

  ExprRef quantified(const Subquery& node, bool null_matters) {
    Exprs operands;
    Exprs tests;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      operands.push_back(value(node.operands[i]));
      tests.push_back(compare(node.comparison, operands.back(), ref(node.plan->columns[i])));
    }
    const ExprRef test = node.comparison == Function::NotEqual ? any_of(tests) : all_of(tests);
    if (operands.size() > 1 || is_correlated(node.plan, input_)) {
      const ExprRef certain = exists(node.plan, test);
      return null_matters ? three_valued(certain, exists(node.plan, is_null(test))) : certain;
    }
    ExprRef certain =
        node.comparison == Function::Equal ? exists(node.plan, test) : against_extremes(node, operands[0]);
    if (!null_matters) return certain;
    const PlanRef total =
        aggregate(node.plan, {}, {count_rows(), over(AggregateFunction::Count, node.plan->columns[0])});
    const Exprs counts = refs(total->columns);
    const Exprs has = flags(total, {more_than(counts[0], 0), compare(Function::Greater, counts[0], counts[1])});
    return three_valued(certain, any_of({all_of({is_null(operands[0]), has[0]}), has[1]}));
  }

  /// An inequality holds for some value exactly when it holds for the least or the greatest.
  ExprRef against_extremes(const Subquery& node, const ExprRef& operand) {
    const Column& column = node.plan->columns[0];
    std::vector<AggregateCall> extremes;
    if (node.comparison != Function::Less && node.comparison != Function::LessEqual) {
      extremes.push_back(over(AggregateFunction::Min, column));
    }
    if (node.comparison != Function::Greater && node.comparison != Function::GreaterEqual) {
      extremes.push_back(over(AggregateFunction::Max, column));
    }
    Exprs tests;
    for (const auto& [id, extreme] : totals(aggregate(node.plan, {}, extremes))) {
      tests.push_back(compare(node.comparison, operand, extreme));
    }
    return any_of(tests);
  }

  PlanRef input_;
  PlanRef plan_;
};

PlanRef of_filter(const PlanRef& input, const ExprRef& predicate) {
  Exprs plain;
  Exprs nested;
  for (const ExprRef& conjunct : conjuncts(predicate)) (has_subquery(conjunct) ? nested : plain).push_back(conjunct);
  Joiner joiner(filter(input, all_of(plain)));
  for (ExprRef& conjunct : nested) conjunct = joiner.condition(conjunct);
  return filter(joiner.plan(), all_of(nested));
}

PlanRef of_project(const PlanRef& plan, const Project& node) {
  Joiner joiner(node.input);
  Assignments assignments = assignments_of(*plan);
  for (Assignment& each : assignments) each.expr = joiner.value(each.expr);
  return project(joiner.plan(), assignments);
}

PlanRef lateral(const PlanRef& plan, const PlanRef& left, const PlanRef& right, const ExprRef& on) {
  if (!is_correlated(right, left)) return join_like(*plan, left, right, on);
  const Unnested unnested = unnest(right, left);
  return join_like(*plan, left, unnested.plan, all_of({unnested.condition(), on}));
}

PlanRef of_join(const PlanRef& plan, const Join& node) {
  if (!has_subquery(node.on))
    return is_correlated(node.right, node.left) ? lateral(plan, node.left, node.right, node.on) : plan;
  if (node.kind == JoinKind::Inner) return of_filter(lateral(plan, node.left, node.right, boolean(true)), node.on);

  // A subquery that reads one side alone becomes a column of that side.
  Joiner left(node.left);
  Joiner right(node.right);
  const ExprRef on = substitute(node.on, [&](const ExprRef& part) -> ExprRef {
    if (part->as<Subquery>() == nullptr) return nullptr;
    if (!reads_any(part, ids_of(node.left->columns))) return right.value(part);
    return reads_any(part, ids_of(node.right->columns)) ? part : left.value(part);
  });
  if (!has_subquery(on)) return lateral(plan, left.plan(), right.plan(), on);
  if (node.kind != JoinKind::Left) {
    throw NoRule("A subquery that reads both sides of a FULL or ASOF join, in its condition, has no incremental rule.");
  }
  return lateral(plan, left.plan(), of_filter(right.plan(), on), boolean(true));
}

}  // namespace

PlanRef decorrelate(const PlanRef& plan) {
  return Rewriter([](const PlanRef& node) {
    if (const auto* found = node->as<Join>()) return of_join(node, *found);
    if (std::ranges::none_of(expressions(*node), has_subquery)) return node;
    if (const auto* found = node->as<Filter>()) return of_filter(found->input, found->predicate);
    return of_project(node, std::get<Project>(node->node));
  })(plan);
}

}  // namespace firn::delta
