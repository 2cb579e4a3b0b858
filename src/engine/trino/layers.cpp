#include "engine/trino/layers.h"

#include <algorithm>

#include "engine/trino/scalar/scalar.h"
#include "plan/split.h"

namespace firn::engine::trino {

using namespace plan;

namespace {

/// Returns how many lambdas of the SQL are open at once, at most. One in a string counts too, which does no harm.
std::size_t lambda_depth(std::string_view sql) {
  // For each open parenthesis, the depth of what it has held so far, and whether it has a lambda of its own.
  std::vector<std::pair<std::size_t, bool>> open{{}};
  for (std::size_t at = 0; at < sql.size(); ++at) {
    if (sql[at] == '(') open.emplace_back();
    if (sql.substr(at).starts_with("->")) open.back().second = true;
    if (sql[at] != ')' || open.size() == 1) continue;
    const std::size_t depth = open.back().first + (open.back().second ? 1 : 0);
    open.pop_back();
    open.back().first = std::max(open.back().first, depth);
  }
  return open.front().first;
}

/// Returns `expr` with its deep arguments moved to `below`, and the number of layers that it needs.
std::pair<ExprRef, std::size_t> shallow(const ExprRef& expr, std::vector<Assignments>& below) {
  constexpr std::size_t kDeepest = 3;
  const auto* node = expr->as<Call>();
  if (node == nullptr) return {expr, 0};
  Call call = *node;
  std::size_t layers = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (!is_always_evaluated(call.function, i) || call.args[i]->as<Call>() == nullptr) continue;
    auto [argument, needed] = shallow(call.args[i], below);
    if (lambda_depth(print_expression(argument)) >= kDeepest) {
      below.resize(std::max(below.size(), ++needed));
      const ExprRef column = ref(below[needed - 1].emplace_back(assign(argument)).column);
      // Trino would put a column that is read once back in its place.
      argument = if_else(is_null(column), null_of(column->type), column);
    }
    call.args[i] = argument;
    layers = std::max(layers, needed);
  }
  if (layers == 0) return {expr, 0};
  Expr copy = *expr;
  copy.node = std::move(call);
  return {std::make_shared<const Expr>(std::move(copy)), layers};
}

}  // namespace

Layers in_layers(const Exprs& exprs) {
  constexpr std::size_t kQuickDepth = 5;
  Layers layers;
  for (const ExprRef& expr : exprs) {
    const bool is_deep = lambda_depth(print_expression(expr)) > kQuickDepth;
    layers.top.push_back(is_deep ? shallow(expr, layers.below).first : expr);
  }
  return layers;
}

}  // namespace firn::engine::trino
