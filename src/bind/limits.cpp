#include "bind/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "plan/sharing.h"
#include "plan/traverse.h"
#include "sql/limits.h"

namespace firn::bind {
namespace {

constexpr std::size_t kMostLevels = 1000;
constexpr std::size_t kMostSources = 5000;
constexpr std::size_t kDeepestPlan = 4000;
constexpr std::size_t kMostTerms = 200'000;
constexpr std::size_t kMostNestedLambdas = 8;
constexpr std::size_t kMostSteps = 500;
constexpr std::size_t kMostGroupingCells = 65'536;

Error too_large(std::string_view whole, std::size_t limit, std::string_view parts, std::optional<Location> location) {
  return sql::past_limit(fmt::format("With its views, functions and aliases written out, {}", whole), limit, parts,
                         location);
}

bool has_lambda(const plan::Expr& expr) {
  using enum plan::Function;
  return std::ranges::any_of(std::array{Transform, KeepWhere, Reduce},
                             [&](plan::Function function) { return expr.call_of(function) != nullptr; });
}

/// Counts an expression's terms. A shared part counts each time it is used, so counting has to stop at the limit.
struct TermCounter {
  Location location;
  std::size_t terms = 0;

  void add(const plan::Expr& expr, std::size_t depth, std::size_t lambdas) {
    if (++terms > kMostTerms) throw too_large("an expression", kMostTerms, "operators and values", location);
    if (depth > kMostLevels) throw too_large("a statement", kMostLevels, "levels of nesting", location);
    // Each nested lambda doubles the time that the engine takes to plan.
    if (lambdas > kMostNestedLambdas) {
      throw too_large("an expression", kMostNestedLambdas, "lambdas inside each other", location);
    }
    const plan::Exprs& parts = plan::children(expr);
    if (const auto* call = expr.as<plan::Call>(); call != nullptr && plan::repeats_operand(*call))
      add(*parts.front(), depth + 1, lambdas);
    for (const plan::ExprRef& part : parts) {
      add(*part, depth + 1, lambdas + (&part == &parts.back() && has_lambda(expr) ? 1 : 0));
    }
  }
};

}  // namespace

Growth::Level::Level(Growth& growth, Location location) : growth_(growth) {
  if (growth_.levels_ >= kMostLevels) throw too_large("a statement", kMostLevels, "levels of nesting", location);
  if (++growth_.terms_ > sql::kMostTokens) throw too_large("a statement", sql::kMostTokens, "tokens", location);
  ++growth_.levels_;
}

void Growth::add_source(Location location) {
  if (++sources_ > kMostSources) throw too_large("a statement", kMostSources, "sources in FROM", location);
}

void Growth::check_depth(const plan::PlanRef& plan) {
  if (depth_of(plan) > kDeepestPlan) throw too_large("a query", kDeepestPlan, "operations on top of each other", {});
}

std::size_t Growth::depth_of(const plan::PlanRef& plan) {
  if (const auto known = depths_.find(plan); known != depths_.end()) return known->second;
  std::size_t below = 0;
  for (const plan::PlanRef& input : plan::inputs(*plan)) below = std::max(below, depth_of(input));
  // The depths of a node's inputs and expressions add up, since a later pass may put an input's expressions inside
  // these.
  std::size_t own = 1;
  for (const plan::ExprRef& expr : plan::expressions(*plan)) own = std::max(own, depth_of(*expr));
  return depths_[plan] = below + own;
}

std::size_t Growth::depth_of(const plan::Expr& expr) {
  const auto* subquery = expr.as<plan::Subquery>();
  std::size_t below = subquery != nullptr ? depth_of(subquery->plan) : 0;
  for (const plan::ExprRef& part : plan::children(expr)) below = std::max(below, depth_of(*part));
  return below + 1;
}

void check_size(const plan::ExprRef& expr, Location location) { TermCounter{location}.add(*expr, 1, 0); }

void check_columns(std::size_t count, Location location) {
  if (count > sql::kMostColumns) throw sql::past_limit("A select list or join", sql::kMostColumns, "columns", location);
}

void check_steps(std::size_t count, std::string_view what) {
  if (count > kMostSteps) throw sql::past_limit("A SELECT", kMostSteps, what);
}

void check_grouping(std::size_t sets, std::size_t keys, Location location) {
  if (sets * keys > kMostGroupingCells) {
    throw sql::past_limit("GROUP BY", kMostGroupingCells, "grouping sets times keys", location);
  }
}

}  // namespace firn::bind
