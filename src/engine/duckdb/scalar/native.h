#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/function.h"
#include "types/type.h"

// The primitives that DuckDB's own operators and functions answer as Snowflake does.
namespace firn::engine::duck {

/// Empty if the function is no comparison.
std::string_view comparison_operator(plan::Function function);
/// SQL in which `{0}` stands for the first argument and `{*}` for all of them; empty if there is none.
std::string_view native_pattern(plan::Function function);
std::string fill_pattern(std::string_view pattern, const std::vector<std::string>& args);
/// An expression that sorts as values of `type` should.
std::string sortable(const std::string& value, const Type& type);

}  // namespace firn::engine::duck
