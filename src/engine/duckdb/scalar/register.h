// The names under which DuckDB has Firn's functions: the kernels of kernels/, and the few that only DuckDB needs.
#pragma once

#include <duckdb.h>

#include <string>
#include <string_view>

#include "engine/duckdb/scalar/vectors.h"
#include "kernels/kernel.h"

namespace firn::engine::duck {

using kernels::Kernel;

/// The C API fixes a function's result type, so a kernel that gives a Time is registered once for each of these.
enum class TimeForm : std::uint8_t { Date, Micros, Nanos, AsArgument };
std::string time_function(std::string_view kernel, TimeForm form);

/// Names the function that turns a kernel's Digits into a value of this type.
std::string number_function(const Type& type);

inline constexpr std::string_view kSameTimeFunction = "firn_same_time";
inline constexpr std::string_view kWholeMicrosFunction = "firn_whole_micros";
inline constexpr std::string_view kParquetTimeFunction = "firn_parquet_time";
inline constexpr std::string_view kParquetNanosFunction = "firn_parquet_nanos";
inline constexpr std::string_view kFlattenFunction = "firn_flatten";

using ScalarFunction = OwnedHandle<duckdb_scalar_function, duckdb_destroy_scalar_function>;

/// Declares a function that takes any arguments: only the printer calls these, and it passes the right ones.
ScalarFunction declare(std::string_view name, const OwnedType& result, duckdb_scalar_function_t body);
void check_registered(duckdb_state state);

/// Reports the exception being handled to DuckDB, in a form that translate_error reads back.
void report_failure(duckdb_function_info info, std::string_view origin = {},
                    void (*set_error)(duckdb_function_info, const char*) = duckdb_scalar_function_set_error) noexcept;

}  // namespace firn::engine::duck
