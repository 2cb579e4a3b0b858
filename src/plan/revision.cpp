#include "plan/revision.h"

#include <algorithm>

#include "base/calendar.h"
#include "plan/traverse.h"

namespace firn::plan {
namespace {

bool keeps_type_in_variant(const Type& type) {
  return type.kind == TypeKind::Binary || type.kind == TypeKind::Date || type.has_time_of_day();
}

bool has_nanoseconds(const Type& type) { return type.has_time_of_day() && type.scale > kMicrosecondScale; }

/// Revision 1 keeps nanoseconds, keeps types inside a VARIANT, and takes a negative zero for zero.
bool is_of_first_revision(const Expr& expr) {
  const auto* call = expr.as<Call>();
  if (call == nullptr) return false;
  switch (call->function) {
    case Function::Cast:
    case Function::TryCast: {
      const Type& from = call->args.front()->type;
      if (expr.type.is_semi_structured()) return keeps_type_in_variant(from);
      const bool is_fine_number = from.kind == TypeKind::Number && from.scale > kMicrosecondScale;
      return has_nanoseconds(expr.type) &&
             (from.kind == TypeKind::Varchar || from.is_semi_structured() || is_fine_number);
    }
    case Function::ParseTime:
      return has_nanoseconds(expr.type);
    case Function::AddTime:
      return equal(call->args.front(), integer(static_cast<int>(DatePart::Nanosecond)));
    case Function::Atan2:
    case Function::Power:
      return true;
    default:
      return false;
  }
}

bool collects_typed_values(const AggregateCall& call) {
  return call.function == AggregateFunction::ArrayAgg && keeps_type_in_variant(call.args.front()->type);
}

bool has_first_revision(const Plan& node) {
  const auto* aggregate = node.as<Aggregate>();
  const auto* window = node.as<Window>();
  return (aggregate != nullptr && std::ranges::any_of(aggregate->calls, collects_typed_values)) ||
         (window != nullptr && std::ranges::any_of(window->calls, collects_typed_values, &WindowCall::call)) ||
         std::ranges::any_of(expressions(node),
                             [](const ExprRef& expr) { return contains(expr, is_of_first_revision); });
}

}  // namespace

int revision_of(const PlanRef& plan) { return any_node(plan, has_first_revision) ? 1 : 0; }

}  // namespace firn::plan
