#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/function.h"
#include "types/type.h"

// The primitives that DuckDB's own operators and functions answer as Snowflake does.
namespace firn::engine::duck {

/// Returns an empty string if the function is no comparison.
std::string_view comparison_operator(plan::Function function);
/// Returns SQL in which `{0}` stands for the first argument and `{*}` for all of them, or an empty string if DuckDB has
/// no such function.
std::string_view native_pattern(plan::Function function);
std::string fill_pattern(std::string_view pattern, const std::vector<std::string>& args);
/// Returns an expression that sorts as values of `type` should.
std::string sortable(const std::string& value, const Type& type);

}  // namespace firn::engine::duck
