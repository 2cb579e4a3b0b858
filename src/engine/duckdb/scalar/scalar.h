#pragma once

#include <duckdb.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/counter_source.h"
#include "plan/plan.h"

// Single values in DuckDB: their types, expressions over them, and the way back.
//
//   NUMBER(p,0)              BIGINT up to 18 digits, else DECIMAL(38,0). Either may stand in for the other.
//   NUMBER(p,s)              DECIMAL(18,s) up to 18 digits, else DECIMAL(38,s)
//   TIME, TIMESTAMP_NTZ      Microseconds as DECIMAL(38,3), which holds nanoseconds in any year. A BIGINT may stand in
//   and _LTZ                 for it, and does wherever the values are known to be whole microseconds.
//   TIMESTAMP_TZ             HUGEINT, packed as in types/value.h
//   VARIANT, OBJECT, ARRAY   VARCHAR holding canonical JSON
namespace firn::engine::duck {

std::string print_type(const Type& type);
/// Returns a time as a BIGINT. The statement fails with `message`, which must be plain, if it has nanoseconds.
std::string print_whole_micros(const std::string& time, std::string_view message);
/// Returns the column's name in SQL: "c" and its number.
std::string print_column(plan::ColumnId id);
/// Returns a quoted literal, safe for any bytes.
std::string print_string(std::string_view text);

/// Gives a SELECT whose columns are named by print_column.
using SubqueryPrinter = std::function<std::string(const plan::PlanRef&)>;

/// The result can be an operand of any operator without further parentheses.
std::string print_expression(const plan::ExprRef& expr, const SubqueryPrinter& print_subquery);
std::string print_aggregate(const plan::AggregateCall& call);
std::string print_window(const plan::WindowCall& call, const plan::Columns& partition);
/// The result lacks the words ORDER BY.
std::string print_ordering(const plan::Ordering& order);
/// Returns an expression that gives LIST(STRUCT(p0..p5)), with fields in the order of Flatten::Part. The list is never
/// NULL, and under `outer` never empty.
std::string print_flatten(const plan::Flatten& flatten);

/// Adds the functions that printed expressions call. It must be called once for each database.
void register_functions(duckdb_connection connection, const CounterSource& counters);

std::vector<Row> read_chunk(duckdb_data_chunk chunk, const plan::Columns& columns);

/// Returns the error as a user should see it, with none of DuckDB's words or names.
Error translate_error(duckdb_error_type type, std::string_view message);
/// Returns an error if DuckDB's message gives a cause in the operating system, such as a full disk.
std::optional<Error> system_error_in(std::string_view message);

}  // namespace firn::engine::duck
