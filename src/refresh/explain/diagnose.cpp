#include "refresh/explain/diagnose.h"

#include <fmt/core.h>

#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::refresh {

using namespace plan;

namespace {

constexpr std::string_view kPlace = "\nin expression ";

/// Returns the largest parts of a node's expressions that can be traced to the user's text.
Exprs quotable(const Plan& node) {
  Exprs parts;
  for (const ExprRef& expr : expressions(node)) {
    substitute(expr, [&](const ExprRef& part) { return part->origin ? parts.emplace_back(part) : nullptr; });
  }
  return parts;
}

bool raises(ErrorCode code, engine::Engine& engine, const PlanRef& plan, const Watch& watch) {
  try {
    engine::fetch_all(engine, plan, watch);
    return false;
  } catch (const Error& error) {
    if (error.code() == errc::kCancelled) throw;
    return error.code() == code;
  }
}

}  // namespace

Error with_failing_expression(const Error& error, engine::Engine& engine, const PlanRef& query, const Watch& watch) {
  if (error.code() != errc::kOutOfRange || std::string_view(error.what()).find(kPlace) != std::string_view::npos)
    return error;
  std::shared_ptr<const Origin> found;
  // Inputs come first, so an expression is not blamed for one below it.
  for_each_node(query, [&](const PlanRef& node) {
    const std::vector<PlanRef> below = inputs(*node);
    if (below.size() != 1 || !outer_columns(node).empty()) return;
    for (const ExprRef& expr : quotable(*node)) {
      const PlanRef values = project(below.front(), {assign(expr)});
      const PlanRef probe = aggregate(values, {}, {{AggregateFunction::Max, refs(values->columns), expr->type}});
      if (!found && raises(error.code(), engine, probe, watch)) found = expr->origin;
    }
  });
  if (!found) return error;
  return {error.code(), fmt::format("{}{}`{}` on line {}", error.what(), kPlace, found->text, found->location.line)};
}

}  // namespace firn::refresh
