#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "plan/plan.h"

// Single values in Trino. Whatever is printed has exactly the type that print_type gives, and Firn's meaning.
//
//   NUMBER(p,0)              BIGINT up to 18 digits, else DECIMAL(38,0)
//   NUMBER(p,s)              DECIMAL(18,s) up to 18 digits, else DECIMAL(38,s)
//   TIMESTAMP_NTZ, _LTZ      TIMESTAMP(9), in UTC for LTZ
//   TIMESTAMP_TZ             DECIMAL(38,0), packed as in types/value.h
//   VARIANT, OBJECT, ARRAY   VARCHAR holding canonical JSON
//
// Each function throws a compilation error that names what has no such form.
namespace firn::engine::trino {

using Sql = std::string;

Sql print_type(const Type& type);
Sql print_column(plan::ColumnId id);
/// Returns a quoted literal, safe for any bytes.
Sql print_string(std::string_view text);
Sql print_name(std::string_view name);
Sql print_literal(const Value& value, const Type& type);
/// A DATE, TIME, TIMESTAMP_NTZ or TIMESTAMP_LTZ, as Trino reads one.
std::string time_text(Int128 value, const Type& type);
/// Returns some value of the type that is not NULL.
Value any_value_of(const Type& type);

/// The result can be an operand of any operator. The expression has no subquery.
Sql print_expression(const plan::ExprRef& expr);
/// Returns the same value in the Trino type of a like type.
Sql print_as(const plan::ExprRef& expr, const Type& type);
struct JoinKey {
  plan::ExprRef left, right;
  bool null_safe = false;
};
/// Returns the test that all the keys are equal, in a form that a hash join takes.
Sql print_join_test(const std::vector<JoinKey>& keys);
Sql print_aggregate(const plan::AggregateCall& call);
/// Returns whether a call is FIRST_VALUE, LAST_VALUE or NTH_VALUE with an order within its frame. Trino has no such
/// order, so `print_window` needs it replaced by one column that numbers the partition's rows.
bool picks_by_own_order(const plan::AggregateCall& call);
Sql print_window(const plan::WindowCall& written, const plan::Columns& partition);
/// The result lacks the words ORDER BY.
Sql print_ordering(const plan::Ordering& order);
/// Returns an array of rows, with fields in the order of Flatten::Part but for This, which is the value itself.
Sql print_flatten(const plan::Flatten& flatten);

/// Returns the error that printed SQL has raised, given Trino's message.
std::optional<Error> raised_error(std::string_view message);
Error refusal(std::string_view what);

}  // namespace firn::engine::trino
