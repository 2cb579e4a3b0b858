#include "plan/variables.h"

#include <algorithm>

namespace firn::plan {
namespace {

int variables_of(const Call& node) {
  if (node.function == Function::Reduce) return 2;
  return node.function == Function::Let || node.function == Function::Transform || node.function == Function::KeepWhere
             ? 1
             : 0;
}

std::int64_t number_of(const Call& node) { return as_int64(std::get<Literal>(node.args.front()->node).value); }

std::int64_t first_unused(const ExprRef& expr) {
  const auto* node = expr->as<Call>();
  if (node == nullptr) return 0;
  if (node->function == Function::Bound) return number_of(*node) + 1;
  std::int64_t unused = variables_of(*node) > 0 ? number_of(*node) + variables_of(*node) : 0;
  for (const ExprRef& arg : node->args) unused = std::max(unused, first_unused(arg));
  return unused;
}

bool reads_other_than(const ExprRef& expr, std::vector<std::int64_t>& bound) {
  const auto* node = expr->as<Call>();
  if (node == nullptr) return false;
  if (node->function == Function::Bound) return std::ranges::count(bound, number_of(*node)) == 0;
  const std::size_t outer = bound.size();
  const bool found = std::ranges::any_of(node->args, [&](const ExprRef& arg) {
    for (int i = 0; &arg == &node->args.back() && i < variables_of(*node); ++i) bound.push_back(number_of(*node) + i);
    return reads_other_than(arg, bound);
  });
  bound.resize(outer);
  return found;
}

}  // namespace

ExprRef binding(Function function, const Exprs& values, const Columns& variables, const ExprRef& body,
                const Type& type) {
  const std::int64_t first = first_unused(body);
  Exprs args{integer(first)};
  args.insert(args.end(), values.begin(), values.end());
  args.push_back(substitute(body, [&](const ExprRef& part) -> ExprRef {
    const auto* column = part->as<ColumnRef>();
    const auto found = column != nullptr ? std::ranges::find(variables, column->id, &Column::id) : variables.end();
    if (found == variables.end()) return nullptr;
    return call(Function::Bound, {integer(first + (found - variables.begin()))}, part->type);
  }));
  return call(function, std::move(args), type);
}

bool has_free_variable(const ExprRef& expr) {
  std::vector<std::int64_t> bound;
  return reads_other_than(expr, bound);
}

}  // namespace firn::plan
