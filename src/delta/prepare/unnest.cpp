#include "delta/prepare/unnest.h"

#include <algorithm>

#include "delta/clock.h"

namespace firn::delta {

using namespace plan;

namespace {

bool may_fail(const PlanRef& plan) {
  return any_node(plan, [](const Plan& node) { return std::ranges::any_of(expressions(node), can_fail); });
}

/// Returns whether the plan gives arguments to a secure function.
bool has_correlated_barrier(const PlanRef& plan) {
  return any_node(plan, [](const Plan& node) {
    const auto* barrier = node.as<Barrier>();
    return barrier != nullptr && !outer_columns(barrier->input).empty();
  });
}

ExprRef pairwise_same(const Columns& first, const Columns& second) {
  Exprs tests;
  for (std::size_t i = 0; i < first.size(); ++i)
    tests.push_back(compare(Function::Same, ref(first[i]), ref(second[i])));
  return all_of(tests);
}

class Unnester {
 public:
  Unnester(const PlanRef& inner, PlanRef outer)
      : source_(std::move(outer)), exact_(may_fail(inner) || has_correlated_barrier(inner)) {
    const ColumnSet read = outer_columns(inner);
    std::ranges::copy_if(source_->columns, std::back_inserter(outer_),
                         [&](const Column& c) { return read.contains(c.id); });
  }

  Unnested operator()(const PlanRef& plan) {
    if (!is_correlated(plan, source_)) {
      const Unnested values = domain();
      return beside(values, join(JoinKind::Inner, values.plan, plan, boolean(true)));
    }
    if (const auto* node = plan->as<Filter>()) return of_filter(*node);
    if (const auto* node = plan->as<Join>()) return of_join(plan, *node);
    if (const auto* node = plan->as<UnionAll>()) return of_union(plan, *node);
    if (const auto* node = plan->as<Aggregate>(); node != nullptr && node->keys.empty()) return of_total(plan);

    const Unnested below = (*this)(inputs(*plan).at(0));
    if (plan->as<Project>() != nullptr) {
      Assignments assignments = assignments_of(*plan);
      for (Assignment& each : assignments) each.expr = below.localized(each.expr);
      for (const Column& key : below.keys) assignments.push_back({key, ref(key)});
      return beside(below, project(below.plan, assignments));
    }
    if (const auto* node = plan->as<Aggregate>()) {
      return beside(below, aggregate(below.plan, merge(node->keys, below.keys), node->calls,
                                     last_columns(plan, node->calls.size())));
    }
    if (const auto* node = plan->as<Window>()) {
      return beside(below, window(below.plan, merge(node->partition, below.keys), node->calls,
                                  last_columns(plan, node->calls.size())));
    }
    return beside(below, map_inputs(plan, [&](const PlanRef& /*input*/) { return below.plan; }));
  }

  UnnestedAggregate groups_of(const PlanRef& plan) {
    const auto& node = std::get<Aggregate>(plan->node);
    const Unnested below = (*this)(node.input);
    const Columns results = fresh_like(plan->columns);
    UnnestedAggregate unnested{beside(below, aggregate(below.plan, below.keys, node.calls, results))};
    for (std::size_t i = 0; i < results.size(); ++i) {
      const bool counts = node.calls[i].function == AggregateFunction::Count;
      unnested.results[plan->columns[i].id] = counts ? coalesce(ref(results[i]), integer(0)) : ref(results[i]);
    }
    return unnested;
  }

 private:
  static Unnested beside(Unnested like, PlanRef plan) {
    like.plan = std::move(plan);
    return like;
  }

  [[nodiscard]] Unnested domain() const {
    const PlanRef values = Copy(distinct(source_, outer_)).plan;
    return {values, outer_, values->columns};
  }

  /// Where the filter equates each outer column with a value of its input, those values can stand in for the domain.
  std::optional<Unnested> by_substitution(const Filter& node) const {
    if (exact_ || is_correlated(node.input, source_)) return std::nullopt;
    Exprs rest = conjuncts(node.predicate);
    Assignments keys;
    Unnested result{nullptr, outer_, {}};
    for (const Column& column : outer_) {
      const auto equates = [&](const ExprRef& conjunct) {
        const auto equality = as_equality(conjunct, {column.id}, ids_of(node.input->columns));
        if (!equality || equality->null_safe || !equal(without_widening(equality->first), ref(column))) return false;
        if (reads_clock(equality->second) || equality->second->type.scale != column.type.scale) return false;
        result.keys.push_back(keys.emplace_back(assign(equality->second)).column);
        return true;
      };
      const auto found = std::ranges::find_if(rest, equates);
      if (found == rest.end()) return std::nullopt;
      *found = is_not_null(ref(result.keys.back()));
    }
    result.plan = filter(extend(node.input, keys), result.localized(all_of(rest)));
    return result;
  }

  Unnested of_filter(const Filter& node) {
    if (std::optional<Unnested> direct = by_substitution(node)) return *std::move(direct);
    const Unnested below = (*this)(node.input);
    return beside(below, filter(below.plan, below.localized(node.predicate)));
  }

  Unnested of_join(const PlanRef& plan, const Join& node) {
    if (node.kind != JoinKind::Full && !is_correlated(node.right, source_)) {
      const Unnested left = (*this)(node.left);
      return beside(left, join_like(*plan, left.plan, node.right, left.localized(node.on)));
    }
    const Unnested right = (*this)(node.right);
    if (node.kind == JoinKind::Inner && !is_correlated(node.left, source_)) {
      return beside(right, join_like(*plan, node.left, right.plan, right.localized(node.on)));
    }
    Unnested left = (*this)(node.left);
    left.plan = join_like(*plan, left.plan, right.plan,
                          all_of({pairwise_same(left.keys, right.keys), left.localized(node.on)}));
    if (node.kind != JoinKind::Full) return left;
    Assignments keys;
    for (std::size_t i = 0; i < left.keys.size(); ++i) {
      left.keys[i] = keys.emplace_back(assign(coalesce(ref(left.keys[i]), ref(right.keys[i])))).column;
    }
    return beside(left, extend(left.plan, keys));
  }

  Unnested of_union(const PlanRef& plan, const UnionAll& node) {
    std::vector<PlanRef> branches;
    for (const PlanRef& input : node.inputs) {
      const Unnested branch = (*this)(input);
      branches.push_back(keep(branch.plan, merge(input->columns, branch.keys)));
    }
    const Columns keys = fresh_like(outer_);
    return {union_all(std::move(branches), merge(plan->columns, keys)), outer_, keys};
  }

  /// An aggregate without GROUP BY has a row even for the outer values that have no input.
  Unnested of_total(const PlanRef& plan) {
    const Unnested values = domain();
    const auto [groups, results] = groups_of(plan);
    Assignments assignments;
    for (const Column& column : plan->columns) assignments.push_back({column, results.at(column.id)});
    return beside(
        values,
        extend(join(JoinKind::Left, values.plan, groups.plan, pairwise_same(values.keys, groups.keys)), assignments));
  }

  PlanRef source_;
  Columns outer_;
  /// Whether the plan must meet only the outer values that there are. Another could make it fail, or bring rows out of
  /// a secure function that no call asked for.
  bool exact_;
};

}  // namespace

ExprRef Unnested::condition() const { return pairwise_same(outer, keys); }

ExprRef Unnested::localized(const ExprRef& expr) const {
  Replacements replacements;
  for (std::size_t i = 0; i < outer.size(); ++i) replacements[outer[i].id] = ref(keys[i]);
  return replace_columns(expr, replacements);
}

bool is_correlated(const PlanRef& inner, const PlanRef& outer) {
  const ColumnSet read = outer_columns(inner);
  return std::ranges::any_of(outer->columns, [&](const Column& column) { return read.contains(column.id); });
}

Unnested unnest(const PlanRef& inner, const PlanRef& outer) { return Unnester(inner, outer)(inner); }

UnnestedAggregate unnest_aggregate(const PlanRef& aggregate, const PlanRef& outer) {
  return Unnester(aggregate, outer).groups_of(aggregate);
}

}  // namespace firn::delta
