#include "engine/trino/refresh_plans.h"

#include <algorithm>

#include "plan/build.h"

namespace firn::engine::trino {

using namespace plan;
using delta::Replacements;

namespace {

/// A table with no more rows than this is read as quickly as it is searched.
constexpr std::int64_t kMostRowsToReadWhole = 100'000;

bool is_flag(const ExprRef& expr) {
  const auto* constant = expr->as<Literal>();
  return constant != nullptr && (expr->type.kind == TypeKind::Boolean || firn::is_null(constant->value));
}

ExprRef folded_test(const ExprRef& expr, const Replacements& constants) {
  if (const auto* column = expr->as<ColumnRef>())
    return constants.contains(column->id) ? constants.at(column->id) : expr;
  const auto is = [&](Function function) { return expr->call_of(function) != nullptr; };
  if (!is(Function::And) && !is(Function::Or) && !is(Function::Not) && !is(Function::IsNull)) return expr;
  Exprs args;
  for (const ExprRef& arg : children(*expr)) args.push_back(folded_test(arg, constants));
  if (args == children(*expr)) return expr;
  if (is(Function::Not)) return negation(args.front());
  if (!is(Function::IsNull)) return is(Function::And) ? all_of(args) : any_of(args);
  const auto* constant = args.front()->as<Literal>();
  return constant != nullptr ? boolean(firn::is_null(constant->value)) : plan::is_null(args.front());
}

class FlagFolder {
 public:
  Folded operator()(const PlanRef& plan) {
    const PlanRef rows = Rewriter([&](const PlanRef& node) {
      if (node->as<Filter>() == nullptr && node->as<Project>() == nullptr) return node;
      const Replacements& below = constants_of(inputs(*node).front());
      return map_expressions(node, [&](const ExprRef& expr) { return folded_test(expr, below); });
    })(plan);
    return {rows, constants_of(rows)};
  }

 private:
  const Replacements& constants_of(const PlanRef& plan) {
    if (const auto known = constants_.find(plan); known != constants_.end()) return known->second;
    Replacements found;
    const auto* pairs = plan->as<Join>();
    if (const auto* node = plan->as<Project>()) {
      const Replacements& below = constants_of(node->input);
      for (std::size_t i = 0; i < node->exprs.size(); ++i) {
        if (ExprRef value = folded_test(node->exprs[i], below); is_flag(value)) found[plan->columns[i].id] = value;
      }
    } else if (plan->as<UnionAll>() != nullptr) {
      found = common_constants(*plan);
    } else if (plan->as<Filter>() != nullptr || plan->as<Spool>() != nullptr || plan->as<Window>() != nullptr ||
               (pairs != nullptr && pairs->kind != JoinKind::Full)) {
      found = constants_of(inputs(*plan).front());
      if (pairs != nullptr && pairs->kind == JoinKind::Inner) found.merge(Replacements(constants_of(pairs->right)));
    }
    return constants_[plan] = std::move(found);
  }

  Replacements common_constants(const Plan& all) {
    Replacements found;
    const std::vector<PlanRef> branches = inputs(all);
    for (std::size_t i = 0; i < all.columns.size(); ++i) {
      const auto value_in = [&](const PlanRef& branch) {
        return folded_test(ref(branch->columns[i]), constants_of(branch));
      };
      const ExprRef first = value_in(branches.front());
      if (is_flag(first) &&
          std::ranges::all_of(branches, [&](const PlanRef& each) { return equal(value_in(each), first); }))
        found[all.columns[i].id] = first;
    }
    return found;
  }

  std::map<PlanRef, Replacements> constants_;
};

/// A column of a plan.
using Origin = std::pair<PlanRef, ColumnId>;

/// Follows a column down through the projections that pass it on. The plan is null if the expression is no column.
Origin origin_of(PlanRef plan, ExprRef expr) {
  for (; expr->as<ColumnRef>() != nullptr && plan->as<Project>() != nullptr; plan = plan->as<Project>()->input)
    expr = delta::definitions_of(*plan).at(expr->as<ColumnRef>()->id);
  return expr->as<ColumnRef>() != nullptr ? Origin{plan, expr->as<ColumnRef>()->id} : Origin{};
}

/// Whether each row of the lookup's table that the outer join would match passes the lookup.
bool is_implied(const PlanRef& lookup, const Join& outer) {
  const auto& semi = std::get<Join>(lookup->node);
  return std::ranges::all_of(conjuncts(semi.on), [&](const ExprRef& test) {
    const auto key = delta::as_equality(test, ids_of(semi.left->columns), ids_of(semi.right->columns));
    if (!key) return false;
    const Origin stored = origin_of(lookup, key->first);
    const Origin wanted = origin_of(semi.right, key->second);
    return stored.first && wanted.first && std::ranges::any_of(conjuncts(outer.on), [&](const ExprRef& conjunct) {
             const auto pair = delta::as_equality(conjunct, ids_of(outer.left->columns), ids_of(outer.right->columns));
             return pair && (key->null_safe || !pair->null_safe) && origin_of(outer.left, pair->first) == wanted &&
                    origin_of(outer.right, pair->second) == stored;
           });
  });
}

std::int64_t largest_table(const PlanRef& plan, const TableRows& table_rows) {
  std::int64_t most = 0;
  for_each_node(plan, [&](const PlanRef& node) {
    if (const auto* scan = node->as<Scan>()) most = std::max(most, table_rows(*scan));
  });
  return most;
}

/// Whether the plan's rows grow with the change, and not with the tables.
bool is_change(const PlanRef& plan) {
  if (plan->as<Spool>() != nullptr) return true;
  if (const auto* scan = plan->as<Scan>()) return scan->except.has_value();
  const auto* node = plan->as<Join>();
  if (node == nullptr || node->kind == JoinKind::Full) return std::ranges::all_of(inputs(*plan), is_change);
  return is_change(node->left) ||
         ((node->kind == JoinKind::Inner || node->kind == JoinKind::Semi) && is_change(node->right));
}

}  // namespace

Folded fold_flags(const PlanRef& plan) { return FlagFolder()(plan); }

PlanRef without_small_lookups(const PlanRef& plan, const TableRows& table_rows) {
  return Rewriter([&](const PlanRef& node) {
    const auto* outer = node->as<Join>();
    if (outer == nullptr || outer->kind != JoinKind::Left || can_fail(outer->on)) return node;
    const auto* copy = outer->right->as<Project>();
    const auto* lookup = copy != nullptr ? copy->input->as<Join>() : nullptr;
    if (lookup == nullptr || lookup->kind != JoinKind::Semi || lookup->seek || lookup->left->as<Scan>() == nullptr ||
        table_rows(*lookup->left->as<Scan>()) > kMostRowsToReadWhole || std::ranges::any_of(copy->exprs, can_fail) ||
        !is_implied(copy->input, *outer))
      return node;
    return join(JoinKind::Left, outer->left, map_inputs(outer->right, [&](const PlanRef&) { return lookup->left; }),
                outer->on);
  })(plan);
}

PlanRef with_change_as_build_side(const PlanRef& plan, const TableRows& table_rows, std::int64_t changed_rows) {
  return Rewriter([&](const PlanRef& node) {
    const auto* pairs = node->as<Join>();
    if (pairs == nullptr || pairs->kind != JoinKind::Inner || !is_change(pairs->left) || is_change(pairs->right) ||
        largest_table(pairs->right, table_rows) <= changed_rows || !outer_columns(pairs->right).empty())
      return node;
    return keep(join(JoinKind::Inner, pairs->right, pairs->left, pairs->on), node->columns);
  })(plan);
}

}  // namespace firn::engine::trino
