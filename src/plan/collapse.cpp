#include "plan/collapse.h"

#include <algorithm>

#include "plan/build.h"
#include "plan/sharing.h"
#include "plan/split.h"
#include "plan/traverse.h"

namespace firn::plan {

namespace {

using Definitions = std::map<ColumnId, ExprRef>;

/// How the expressions above a projection read one of its columns.
struct Reading {
  int uses = 0;
  /// The most calls that stand above a use.
  int depth = 0;
};

void note_readings(const ExprRef& expr, int depth, int copies, std::map<ColumnId, Reading>& readings) {
  if (const auto* column = expr->as<ColumnRef>()) {
    Reading& reading = readings[column->id];
    reading = {reading.uses + copies, std::max(reading.depth, depth)};
  }
  const auto* node = expr->as<Call>();
  for (const ExprRef& part : children(*expr)) {
    const bool is_repeated = node != nullptr && repeats_operand(*node) && &part == node->args.data();
    note_readings(part, depth + 1, is_repeated ? 2 : copies, readings);
  }
}

/// Returns the projection's expressions, if `readers` can take them in without computing one twice or changing its
/// meaning.
std::optional<Definitions> inlinable(const Plan& projection, const Exprs& readers) {
  const auto* node = projection.as<Project>();
  if (node == nullptr || std::ranges::any_of(readers, has_subquery)) return std::nullopt;
  std::map<ColumnId, Reading> uses;
  for (const ExprRef& reader : readers) note_readings(reader, 0, 1, uses);
  Definitions definitions;
  for (std::size_t i = 0; i < node->exprs.size(); ++i) {
    const ExprRef& expr = node->exprs[i];
    const auto used = uses.find(projection.columns[i].id);
    if (used == uses.end()) continue;
    const bool plain = expr->as<ColumnRef>() != nullptr || expr->as<Literal>() != nullptr;
    const auto [count, depth] = used->second;
    const bool too_tall = depth > 0 && depth + height_of(expr) > kPieceHeight;
    if (!plain && (too_tall || count > 1 || is_volatile(expr))) return std::nullopt;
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
