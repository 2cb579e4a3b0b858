#include "engine/trino/lowering.h"

#include <algorithm>

#include "delta/nearest_match.h"
#include "delta/prepare/passes.h"
#include "delta/relational.h"
#include "engine/trino/scalar/scalar.h"

namespace firn::engine::trino {

using namespace plan;

namespace {

/// Whether the scan reads a whole table, and not a change or a scratch table.
bool is_stored(const Scan& scan) { return scan.state && raw(scan.state->storage) >= 0 && !scan.except; }

/// Brings the plan into the shapes that decorrelation takes.
PlanRef simplified(const PlanRef& plan) { return keep(delta::simplify_operators(plan), plan->columns); }
PlanRef if_correlated(const PlanRef& plan) { return outer_columns(plan).empty() ? plan : simplified(plan); }

PlanRef without_subqueries(const PlanRef& plan) {
  const auto prepare = [](const PlanRef& node) {
    if (node->as<Values>() != nullptr)
      return std::ranges::any_of(expressions(*node), has_subquery) ? simplified(node) : node;
    const auto* lateral = node->as<Join>();
    const PlanRef joined =
        lateral != nullptr ? join_like(*node, lateral->left, if_correlated(lateral->right), lateral->on) : node;
    return map_expressions(joined, [](const ExprRef& expr) { return map_subqueries(expr, if_correlated); });
  };
  try {
    return delta::decorrelate(Rewriter(prepare)(plan));
  } catch (const delta::NoRule&) {
    throw refusal("a correlated subquery that is volatile or recursive, or reads both sides of a FULL or ASOF join");
  }
}

/// Rewrites the join as one to the distinct keys. Trino hands those to the scan on the other side, which it does not
/// for EXISTS.
PlanRef by_distinct_keys(const PlanRef& plan, const Join& node) {
  const ColumnSet left = ids_of(node.left->columns);
  const ColumnSet right = ids_of(node.right->columns);
  const Assignment found = assign(boolean(true));
  Assignments keys{found};
  Exprs on;
  Exprs of_right;
  for (const ExprRef& conjunct : conjuncts(node.on)) {
    if (reads_only(conjunct, left)) {
      on.push_back(conjunct);
    } else if (reads_only(conjunct, right)) {
      of_right.push_back(conjunct);
    } else if (const auto key = delta::as_equality(conjunct, left, right)) {
      keys.push_back(assign(key->second));
      on.push_back(delta::Equality{key->first, ref(keys.back().column), key->null_safe}.test());
    } else {
      return plan;
    }
  }
  const PlanRef all = project(filter(node.right, all_of(of_right)), keys);
  const PlanRef others = keys.size() == 1 ? limit(all, {}, 1) : distinct(all, all->columns);
  if (node.kind == JoinKind::Semi) return keep(join(JoinKind::Inner, node.left, others, all_of(on)), plan->columns);
  const PlanRef paired = join(JoinKind::Left, node.left, others, all_of(on));
  if (node.kind == JoinKind::Anti) return keep(filter(paired, is_null(ref(found.column))), plan->columns);
  return keep(extend(paired, {{plan->columns.back(), is_not_null(ref(found.column))}}), plan->columns);
}

/// Only a plain equality lets a scan skip files, so the rows whose key is NULL are looked up apart.
PlanRef looked_up(const PlanRef& plan, const Join& node) {
  PlanRef source = node.left;
  while (source->as<Project>() != nullptr || source->as<Filter>() != nullptr) source = inputs(*source).front();
  Exprs parts = conjuncts(node.on);
  if (parts.empty() || source->as<Scan>() == nullptr || !is_stored(*source->as<Scan>()))
    return by_distinct_keys(plan, node);
  const auto key = delta::as_equality(parts.front(), ids_of(node.left->columns), ids_of(node.right->columns));
  if (!key || !key->null_safe || key->first->as<ColumnRef>() == nullptr) return by_distinct_keys(plan, node);
  const auto half = [&](const PlanRef& left, const ExprRef& test) {
    parts.front() = test;
    const PlanRef semi = join(JoinKind::Semi, left, node.right, all_of(parts));
    return by_distinct_keys(semi, std::get<Join>(semi->node));
  };
  return delta::stack({half(node.left, compare(Function::Equal, key->first, key->second)),
                       half(filter(node.left, is_null(key->first)), is_null(key->second))},
                      plan->columns);
}

PlanRef plain_join(const PlanRef& plan) {
  const auto* node = plan->as<Join>();
  if (node == nullptr || node->kind <= JoinKind::Full) return plan;
  if (node->kind == JoinKind::Semi) return looked_up(plan, *node);
  return node->kind == JoinKind::AsOf ? delta::nearest_match(plan, *node) : by_distinct_keys(plan, *node);
}

}  // namespace

Ordered hoist_order(const PlanRef& plan) {
  if (const auto* node = plan->as<Sort>()) return {node->input, node->order};
  if (const auto* node = plan->as<Limit>(); node != nullptr && !node->order.empty()) return {plan, node->order};
  if (plan->as<Project>() == nullptr && plan->as<Filter>() == nullptr && plan->as<Limit>() == nullptr &&
      plan->as<Shared>() == nullptr)
    return {plan};
  const Ordered below = hoist_order(inputs(*plan).front());
  if (below.order.empty()) return {plan};
  if (const auto* node = plan->as<Filter>()) return {filter(below.rows, node->predicate), below.order};
  if (const auto* node = plan->as<Limit>())
    return {limit(below.rows, below.order, node->count, node->offset), below.order};
  const auto* use = plan->as<Shared>();
  if (use != nullptr && is_volatile(use->definition)) return {plan};
  const Exprs exprs = use != nullptr ? refs(use->definition->columns) : expressions(*plan);
  Assignments columns;
  for (const Column& column : plan->columns) columns.push_back({column, exprs[columns.size()]});
  Ordering order = below.order;
  for (SortKey& key : order) key.column = columns.emplace_back(assign(ref(key.column))).column;
  return {project(below.rows, columns), order};
}

PlanRef lower(const PlanRef& plan) { return keep(Rewriter(plain_join)(without_subqueries(plan)), plan->columns); }

}  // namespace firn::engine::trino
