// Pushes predicates toward the scans. A predicate that can fail moves nowhere: below a join or another filter it would
// meet rows that the query keeps from it.
#include <algorithm>
#include <array>

#include "delta/clock.h"
#include "delta/prepare/passes.h"
#include "delta/relational.h"
#include "plan/factors.h"
#include "plan/leakproof.h"

namespace firn::delta {

using namespace plan;

namespace {

PlanRef push(const PlanRef& plan, Exprs predicates);

/// Removes the predicates that pass `test`, and returns them.
template <class Test>
Exprs take(Exprs& predicates, const Test& test) {
  const auto taken = std::ranges::stable_partition(predicates, std::not_fn(test));
  Exprs result(taken.begin(), taken.end());
  predicates.erase(taken.begin(), taken.end());
  return result;
}

Exprs take_movable(Exprs& predicates, const Columns& columns) {
  const ColumnSet ids = ids_of(columns);
  return take(predicates, [&](const ExprRef& each) { return reads_only(each, ids) && !can_fail(each); });
}

/// Returns the conjuncts, with `(a AND b) OR (a AND c)` giving `a` too.
Exprs factored(const ExprRef& predicate) {
  Exprs all;
  for (const ExprRef& conjunct : conjuncts(predicate)) {
    if (const Call* either = conjunct->call_of(Function::Or)) {
      std::ranges::copy(common_factors(either->args), std::back_inserter(all));
    }
    all.push_back(conjunct);
  }
  return all;
}

void gather(const PlanRef& plan, std::vector<PlanRef>& leaves, Exprs& predicates) {
  const auto* node = plan->as<Join>();
  if (node == nullptr || node->kind != JoinKind::Inner) {
    leaves.push_back(plan);
    return;
  }
  gather(node->left, leaves, predicates);
  gather(node->right, leaves, predicates);
  std::ranges::copy(factored(node->on), std::back_inserter(predicates));
}

const Aggregate* aggregate_under(const PlanRef& plan) {
  const bool passes = plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr;
  return passes ? aggregate_under(inputs(*plan).front()) : plan->as<Aggregate>();
}

/// Returns whether the expression is NULL wherever all these columns are.
bool is_null_with(const ExprRef& expr, const ColumnSet& columns) {
  using enum Function;
  constexpr std::array kStrict{Equal, NotEqual, Less,     LessEqual, Greater, GreaterEqual,
                               Add,   Subtract, Multiply, Divide,    Negate,  Cast};
  if (const auto* column = expr->as<ColumnRef>()) return columns.contains(column->id);
  const auto* node = expr->as<Call>();
  return node != nullptr && std::ranges::count(kStrict, node->function) > 0 &&
         std::ranges::any_of(node->args, [&](const ExprRef& arg) { return is_null_with(arg, columns); });
}

PlanRef push_into_inner_joins(const PlanRef& plan, const Exprs& from_above) {
  std::vector<PlanRef> leaves;
  Exprs predicates;
  gather(plan, leaves, predicates);
  std::ranges::copy(from_above, std::back_inserter(predicates));
  for (PlanRef& leaf : leaves) leaf = push(leaf, take_movable(predicates, leaf->columns));
  // A total that is compared with comes last, so that no later join needs its columns. Of two, the coarser is the
  // total.
  const ColumnSet all = ids_of(plan->columns);
  std::ranges::stable_sort(leaves, std::greater<>(), [&](const PlanRef& leaf) {
    const Aggregate* total = aggregate_under(leaf);
    const auto compares = [&](const ExprRef& each) {
      return as_inequality(each, ids_of(leaf->columns), all).has_value();
    };
    return total != nullptr && std::ranges::any_of(predicates, compares) ? total->keys.size() : all.size() + 1;
  });

  PlanRef joined = leaves.front();
  leaves.erase(leaves.begin());
  while (!leaves.empty()) {
    const auto links = [&, have = ids_of(joined->columns)](const PlanRef& leaf) {
      return [have, more = ids_of(leaf->columns)](const ExprRef& each) {
        return as_equality(each, have, more).has_value();
      };
    };
    auto next =
        std::ranges::find_if(leaves, [&](const PlanRef& leaf) { return std::ranges::any_of(predicates, links(leaf)); });
    if (next == leaves.end()) next = leaves.begin();
    Exprs on = take(predicates, links(*next));
    std::ranges::copy(take_movable(predicates, merge(joined->columns, (*next)->columns)), std::back_inserter(on));
    const Exprs timed = take(on, reads_clock);
    joined = filter(join(JoinKind::Inner, joined, *next, all_of(on)), all_of(timed));
    leaves.erase(next);
  }
  return filter(joined, all_of(predicates));
}

PlanRef push_into_join(const PlanRef& plan, const Join& node, Exprs predicates) {
  if (node.kind == JoinKind::Inner) return push_into_inner_joins(plan, predicates);
  const auto drops_padded = [right = ids_of(node.right->columns)](const ExprRef& each) {
    return !can_fail(each) && is_null_with(each, right);
  };
  if (node.kind == JoinKind::Left && !can_fail(node.on) && std::ranges::any_of(predicates, drops_padded))
    return push_into_inner_joins(join(JoinKind::Inner, node.left, node.right, node.on), predicates);
  Exprs on = factored(node.on);
  const bool full = node.kind == JoinKind::Full;
  const PlanRef left = push(node.left, full ? Exprs{} : take_movable(predicates, node.left->columns));
  const PlanRef right = push(node.right, full ? Exprs{} : take_movable(on, node.right->columns));
  if (node.kind == JoinKind::Mark) {
    const Column& mark = plan->columns.back();
    for (const bool wanted : {true, false}) {
      const ExprRef test = wanted ? ref(mark) : negation(ref(mark));
      if (take(predicates, [&](const ExprRef& each) { return equal(each, test); }).empty()) continue;
      const PlanRef passed = join(wanted ? JoinKind::Semi : JoinKind::Anti, left, right, all_of(on));
      return filter(extend(passed, {{mark, boolean(wanted)}}), all_of(predicates));
    }
  }
  return filter(join_like(*plan, left, right, all_of(on)), all_of(predicates));
}

Exprs rewritten(Exprs predicates, const Replacements& replacements) {
  for (ExprRef& predicate : predicates) predicate = replace_columns(predicate, replacements);
  return predicates;
}

PlanRef push_into_union(const PlanRef& plan, Exprs predicates) {
  const Exprs moved = take_movable(predicates, plan->columns);
  const PlanRef pushed = map_inputs(
      plan, [&](const PlanRef& branch) { return push(branch, rewritten(moved, columns_in_branch(*plan, *branch))); });
  return filter(pushed, all_of(predicates));
}

/// Returns the predicates that mean the same below a node with one input.
Exprs take_for_input(const PlanRef& plan, Exprs& predicates) {
  if (plan->as<Project>() != nullptr) {
    // A predicate moves only past plain columns, since a computed one would be computed twice.
    Replacements aliases = definitions_of(*plan);
    std::erase_if(aliases, [](const auto& entry) { return !children(*entry.second).empty(); });
    Columns columns = plan->columns;
    std::erase_if(columns, [&](const Column& column) { return !aliases.contains(column.id); });
    return rewritten(take_movable(predicates, columns), aliases);
  }
  if (const auto* node = plan->as<Aggregate>())
    return node->keys.empty() ? Exprs{} : take_movable(predicates, node->keys);
  if (const auto* node = plan->as<Window>()) return take_movable(predicates, node->partition);
  if (const auto* node = plan->as<Flatten>()) return take_movable(predicates, node->input->columns);
  if (plan->as<Barrier>() != nullptr) return take(predicates, is_leakproof);
  return {};
}

PlanRef push(const PlanRef& plan, Exprs predicates) {
  if (const auto* node = plan->as<Filter>()) {
    const Exprs fallible = take(predicates, can_fail);
    Exprs all = factored(node->predicate);
    std::ranges::copy(predicates, std::back_inserter(all));
    return filter(push(node->input, std::move(all)), all_of(fallible));
  }
  if (plan->as<Shared>() != nullptr) return filter(plan, all_of(predicates));
  if (const auto* node = plan->as<Join>()) return push_into_join(plan, *node, std::move(predicates));
  if (plan->as<UnionAll>() != nullptr) return push_into_union(plan, std::move(predicates));
  const Exprs moved = take_for_input(plan, predicates);
  return filter(map_inputs(plan, [&](const PlanRef& input) { return push(input, moved); }), all_of(predicates));
}

}  // namespace

PlanRef push_predicates(const PlanRef& plan) { return push(plan, {}); }

}  // namespace firn::delta
