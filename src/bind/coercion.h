#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "bind/scalar_context.h"

// Snowflake's literals and conversions. A conversion to the same type returns its input, and that of a literal is done
// at once, unless it fails: then it fails when it is evaluated. One that no value could pass is a compilation error.
namespace firn::bind {

/// Binds a literal such as `12.30`, `1e5` or `-7` as a NUMBER with just the digits it needs, or a FLOAT if that is more
/// than 38.
plan::ExprRef number_literal(std::string_view text);
/// Returns a VARCHAR literal whose declared length is that of the text.
plan::ExprRef string_literal(std::string text);
/// Binds the hexadecimal digits of a literal such as X'4142'.
plan::ExprRef binary_literal(std::string_view hex, const ScalarContext& context);

/// Binds CAST and `::`.
plan::ExprRef explicit_cast(const plan::ExprRef& value, const Type& type, const ScalarContext& context);
plan::ExprRef try_cast(const plan::ExprRef& value, const Type& type, const ScalarContext& context);
/// Returns whether Snowflake converts between these types without a cast.
bool converts_implicitly(const Type& from, const Type& to);
plan::ExprRef implicit_cast(const plan::ExprRef& value, const Type& type, const ScalarContext& context);
/// Converts a value for storing in a column. A value that does not fit fails with "DML operation to table T failed on
/// column C".
plan::ExprRef assignment_cast(const plan::ExprRef& value, const Type& type, std::string_view table,
                              std::string_view column, const ScalarContext& context);
/// Converts a condition to BOOLEAN, for WHERE, ON, HAVING, NOT and the like.
plan::ExprRef to_boolean(const plan::ExprRef& value, const ScalarContext& context);

/// Returns the type that all of `values` convert to, as in CASE, UNION and VALUES. Its kind is Null if theirs all are.
Type common_type(const plan::Exprs& values, const ScalarContext& context);
/// Returns each of `values` in their common type.
plan::Exprs unify(const plan::Exprs& values, const ScalarContext& context);
/// Converts both sides so that a plan can compare them, as for joins, USING and IN-subqueries. They then have the same
/// kind, though NUMBERs keep their own precision and scale, and texts their length.
std::pair<plan::ExprRef, plan::ExprRef> comparable(const plan::ExprRef& left, const plan::ExprRef& right,
                                                   const ScalarContext& context);

}  // namespace firn::bind
