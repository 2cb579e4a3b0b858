#include "bind/subquery_limits.h"

#include <fmt/core.h>

#include "plan/traverse.h"

namespace firn::bind {
namespace {

template <class Node>
bool has_node(const plan::PlanRef& rows) {
  return plan::any_node(rows, [](const plan::Plan& node) { return node.as<Node>() != nullptr; });
}

template <class Node>
bool has_correlated_node(const plan::PlanRef& rows) {
  bool found = false;
  plan::for_each_node(rows, [&](const plan::PlanRef& node) {
    found = found || (node->as<Node>() != nullptr && !plan::outer_columns(node).empty());
  });
  return found;
}

/// Returns what is wrong with the subquery, or null. A shape that Snowflake may or may not support is accepted.
const char* fault_of(const plan::Subquery& subquery) {
  if (plan::outer_columns(subquery.plan).empty()) return nullptr;
  if (has_correlated_node<plan::Limit>(subquery.plan)) return "has a LIMIT";
  if (has_correlated_node<plan::Flatten>(subquery.plan)) return "flattens a value of the outer query";
  const bool may_have_rows = has_node<plan::Scan>(subquery.plan) && !has_node<plan::Aggregate>(subquery.plan);
  return subquery.kind == plan::Subquery::Kind::Scalar && may_have_rows ? "gives a value without an aggregate"
                                                                        : nullptr;
}

}  // namespace

std::optional<Error> unsupported_subquery(const plan::PlanRef& plan) {
  const char* fault = nullptr;
  const auto is_faulty = [&](const plan::Expr& part) {
    const auto* subquery = part.as<plan::Subquery>();
    if (fault == nullptr && subquery != nullptr) fault = fault_of(*subquery);
    return fault != nullptr;
  };
  const bool found = plan::any_node(plan, [&](const plan::Plan& node) {
    return std::ranges::any_of(plan::expressions(node),
                               [&](const plan::ExprRef& expr) { return plan::contains(expr, is_faulty); });
  });
  if (!found) return std::nullopt;
  return compilation_error(
      errc::kUnsupportedSubquery,
      fmt::format("Unsupported subquery type cannot be evaluated: it is correlated, and {}.", fault));
}

}  // namespace firn::bind
