#include "plan/revision.h"

#include <algorithm>

#include "plan/statistics.h"
#include "plan/traverse.h"
#include "types/calendar.h"

namespace firn::plan {
namespace {

bool keeps_type_in_variant(const Type& type) {
  return type.kind == TypeKind::Binary || type.kind == TypeKind::Date || type.has_time_of_day();
}

bool has_nanoseconds(const Type& type) { return type.has_time_of_day() && type.scale > kMicrosecondScale; }

bool is_one(const ExprRef& expr) {
  const auto* literal = expr->as<Literal>();
  return literal != nullptr && literal->value == Value{Int128{1}};
}

/// Returns whether a search may have an empty pattern, or start past the first character.
bool is_unusual_search(const ExprRef& pattern, const ExprRef& position) {
  const auto* literal = pattern->as<Literal>();
  return literal == nullptr || literal->value == Value{std::string()} || !is_one(position);
}

/// Returns whether revision 1 changed the answer of a function of text or numbers, or of a cast, at some edge.
bool has_revised_edge(const Call& call, const Type& type) {
  using enum Function;
  const Exprs& args = call.args;
  switch (call.function) {
    case Upper:
    case InitCap:
    case Cbrt:
    case FormatNumber:
    case PlainNumber:
    case FormatTime:
    case ParseTime:
    case RegexpFindAll:
      return true;
    case Position:
      return !is_one(args[2]);
    case RegexpCount:
    case RegexpFind:
    case RegexpPosition:
      return is_unusual_search(args[1], args[2]);
    case RegexpReplace:
      return is_unusual_search(args[1], args[3]);
    case Cast:
    case TryCast: {
      const TypeKind from = args[0]->type.kind;
      if (type.kind == TypeKind::Boolean) return from == TypeKind::Float || from == TypeKind::Variant;
      return type.has_time_of_day() && (from == TypeKind::Varchar || from == TypeKind::Variant);
    }
    default:
      return false;
  }
}

/// Revision 1 keeps nanoseconds, keeps types inside a VARIANT, and takes a negative zero for zero.
bool is_of_first_revision(const Expr& expr) {
  const auto* call = expr.as<Call>();
  if (call == nullptr) return false;
  if (has_revised_edge(*call, expr.type)) return true;
  switch (call->function) {
    case Function::Cast:
    case Function::TryCast: {
      const Type& from = call->args.front()->type;
      if (expr.type.is_semi_structured()) return keeps_type_in_variant(from);
      const bool is_fine_number = from.kind == TypeKind::Number && from.scale > kMicrosecondScale;
      return has_nanoseconds(expr.type) &&
             (from.kind == TypeKind::Varchar || from.is_semi_structured() || is_fine_number);
    }
    case Function::AddTime:
      return equal(call->args.front(), integer(static_cast<int>(DatePart::Nanosecond)));
    case Function::ArrayDistinct:  // These now match elements by value.
    case Function::ArrayExcept:
    case Function::ArrayIntersect:
    case Function::ArrayPosition:
    case Function::ArrayRemove:
    case Function::CheckJson:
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

/// Revision 2 computes statistics and percentiles with one rounding.
bool has_second_revision(const Plan& node) {
  const auto is_revised = [](const AggregateCall& call) { return moments_for(call) || is_percentile(call); };
  const auto* aggregate = node.as<Aggregate>();
  const auto* window = node.as<Window>();
  return (aggregate != nullptr && std::ranges::any_of(aggregate->calls, is_revised)) ||
         (window != nullptr && std::ranges::any_of(window->calls, is_revised, &WindowCall::call));
}

}  // namespace

int revision_of(const PlanRef& plan) {
  if (any_node(plan, has_second_revision)) return 2;
  return any_node(plan, has_first_revision) ? 1 : 0;
}

}  // namespace firn::plan
