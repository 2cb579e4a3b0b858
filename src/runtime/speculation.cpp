#include "runtime/speculation.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "plan/traverse.h"
#include "runtime/budgets.h"

namespace firn::runtime {

using namespace plan;

namespace {

bool has_part(const Plan& node, const std::function<bool(const Expr&)>& test) {
  return std::ranges::any_of(expressions(node), [&](const ExprRef& expr) { return contains(expr, test); });
}

/// A second run would leave a gap in a sequence, compute a spool that must be computed once, or read a file again.
bool must_run_once(const Plan& node) {
  return node.as<FileScan>() != nullptr || node.as<Spool>() != nullptr || node.as<Recursive>() != nullptr ||
         draws_numbers(node);
}

/// Such a node does most of its work before it gives its first row.
bool is_blocking(const Plan& node) {
  const auto* limit = node.as<Limit>();
  return node.as<Join>() != nullptr || node.as<Aggregate>() != nullptr || node.as<Window>() != nullptr ||
         node.as<Sort>() != nullptr || (limit != nullptr && !limit->order.empty()) ||
         has_part(node, [](const Expr& part) { return part.as<Subquery>() != nullptr; });
}

}  // namespace

bool draws_numbers(const Plan& node) {
  return has_part(node, [](const Expr& part) { return part.call_of(Function::NextValue) != nullptr; });
}

bool is_worth_trying(const PlanRef& plan, std::size_t most_rows, const RowsInTable& rows_in) {
  bool runs_once = false;
  bool blocks = false;
  bool drops_rows = false;
  Int128 read = 0;
  for_each_node(plan, [&](const PlanRef& node) {
    runs_once = runs_once || must_run_once(*node);
    blocks = blocks || is_blocking(*node);
    drops_rows = drops_rows || node->as<Filter>() != nullptr || node->as<Limit>() != nullptr;
    if (const auto* scan = node->as<Scan>(); scan != nullptr && !scan->except)
      read += rows_in(scan->state.value().storage);
    if (const auto* series = node->as<Series>()) read += series->count;
  });
  if (runs_once) return false;
  return blocks ? read <= kMostRowsOfSmallTable : drops_rows || read <= static_cast<Int128>(most_rows);
}

}  // namespace firn::runtime
