#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "bind/scalar_context.h"
#include "types/calendar.h"

// Pieces that the operators and several families of functions share.
namespace firn::bind {

/// Returns the NUMBER type with these digits before and after the point. It gives up leading digits if there would be
/// more than 38 in all.
Type number_type(int leading, int scale);
/// Returns the scale of a quotient.
int quotient_scale(int dividend_scale);

/// These two return the value if the expression is a literal of that kind and not NULL.
std::optional<std::int64_t> constant_integer(const plan::ExprRef& expr);
const std::string* constant_text(const plan::ExprRef& expr);

/// Returns a number that stands for an enumerator in a plan.
template <class Enum>
plan::ExprRef code_of(Enum value) {
  return plan::integer(static_cast<std::int64_t>(value));
}

// Each of these conversions returns its input unchanged if that is already of the right kind.
/// Converts to NUMBER or FLOAT.
plan::ExprRef to_numeric(const plan::ExprRef& value, const ScalarContext& context);
/// Converts to a NUMBER of scale 0.
plan::ExprRef to_integer(const plan::ExprRef& value, const ScalarContext& context);
plan::ExprRef to_text(const plan::ExprRef& value, const ScalarContext& context);
/// Converts to DATE, TIME or a timestamp.
plan::ExprRef to_temporal(const plan::ExprRef& value, const ScalarContext& context);

/// Returns the value's local time in its own zone, as a DATE, TIME or TIMESTAMP_NTZ.
plan::ExprRef wall_clock(const plan::ExprRef& value, const ScalarContext& context);
/// Binds DATEADD.
plan::ExprRef add_time(DatePart unit, const plan::ExprRef& count, const plan::ExprRef& value,
                       const ScalarContext& context);

/// Returns `body(value)`. A volatile value is evaluated once, even if `body` uses its argument many times.
plan::ExprRef with_value(const plan::ExprRef& value, const std::function<plan::ExprRef(const plan::ExprRef&)>& body);
/// Returns `value`, or NULL where the condition is not true.
plan::ExprRef only_if(const plan::ExprRef& condition, const plan::ExprRef& value);

/// Returns the error "Invalid argument types for function 'NAME': (types)".
Error argument_types_error(std::string_view name, const plan::Exprs& args, const ScalarContext& context);

}  // namespace firn::bind
