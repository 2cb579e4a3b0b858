// Conversions between text and dates, times or BINARY that follow a format.

#pragma once

#include "bind/scalar_context.h"

namespace firn::bind {

plan::ExprRef format_temporal(const plan::ExprRef& value, const plan::ExprRef& format, const ScalarContext& context);

struct ParseOptions {
  bool lenient = false;  ///< Whether to give NULL in place of an error.
  bool or_iso = false;   ///< Whether to accept ISO 8601 too.
};
plan::ExprRef parse_temporal(const plan::ExprRef& text, const plan::ExprRef& format, const Type& type,
                             ParseOptions options, const ScalarContext& context);

/// Returns the cast that uses the session's input or output format, or null if no format applies.
plan::ExprRef cast_by_format(const plan::ExprRef& value, const Type& type, bool lenient, const ScalarContext& context);

}  // namespace firn::bind
