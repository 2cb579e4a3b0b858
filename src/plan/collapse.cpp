#include "plan/collapse.h"

#include <algorithm>

#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::plan {

namespace {

using Definitions = std::map<ColumnId, ExprRef>;

/// Past this depth, an expression costs more to plan than a SELECT does.
constexpr int kDeepestInlined = 32;

bool is_deeper_than(const ExprRef& expr, int depth) {
  return depth == 0 ||
         std::ranges::any_of(children(*expr), [&](const ExprRef& part) { return is_deeper_than(part, depth - 1); });
}

/// Returns the projection's expressions, if `readers` can take them in without computing one twice or changing its
/// meaning.
std::optional<Definitions> inlinable(const Plan& projection, const Exprs& readers) {
  const auto* node = projection.as<Project>();
  if (node == nullptr || std::ranges::any_of(readers, has_subquery)) return std::nullopt;
  const bool deep = std::ranges::any_of(readers, [](const ExprRef& e) { return is_deeper_than(e, kDeepestInlined); });
  std::map<ColumnId, int> uses;
  for (const ExprRef& reader : readers) {
    contains(reader, [&](const Expr& part) {
      if (const auto* column = part.as<ColumnRef>()) ++uses[column->id];
      return false;
    });
  }
  Definitions definitions;
  for (std::size_t i = 0; i < node->exprs.size(); ++i) {
    const ExprRef& expr = node->exprs[i];
    const auto used = uses.find(projection.columns[i].id);
    if (used == uses.end()) continue;
    const bool plain = expr->as<ColumnRef>() != nullptr || expr->as<Literal>() != nullptr;
    if (!plain && (deep || used->second > 1 || is_volatile(expr))) return std::nullopt;
    definitions[used->first] = expr;
  }
  // Any other columns belong to an enclosing query, and the input below might hide their names.
  return definitions.size() == uses.size() ? std::optional(definitions) : std::nullopt;
}

}  // namespace

PlanRef collapsed(const PlanRef& plan) {
  const auto* top = plan->as<Project>();
  if (top == nullptr && plan->as<Filter>() == nullptr) return plan;
  Exprs exprs = top != nullptr ? top->exprs : refs(plan->columns);
  PlanRef input = top != nullptr ? top->input : plan;
  ExprRef condition;
  while (true) {
    const auto* test = input->as<Filter>();
    if (test != nullptr && (!condition || !can_fail(condition))) {
      condition = condition ? all_of({test->predicate, condition}) : test->predicate;
      input = test->input;
      continue;
    }
    Exprs readers = exprs;
    if (condition) readers.push_back(condition);
    const std::optional<Definitions> definitions = inlinable(*input, readers);
    if (!definitions) break;
    for (ExprRef& expr : exprs) expr = replace_columns(expr, *definitions);
    if (condition) condition = replace_columns(condition, *definitions);
    input = input->as<Project>()->input;
  }
  if (condition) input = make(Filter{input, condition}, input->columns);
  return make(Project{input, std::move(exprs)}, plan->columns);
}

}  // namespace firn::plan
