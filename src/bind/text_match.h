#pragma once

// Matches names against misspellings and LIKE patterns.

#include <string>
#include <string_view>
#include <vector>

namespace firn::bind {

/// Returns a last line for an error that suggests the nearest name, or an empty string if none is close.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates);

/// Returns whether a name fits a LIKE pattern, ignoring case. A backslash escapes.
bool name_is_like(std::string_view name, std::string_view pattern);

}  // namespace firn::bind
