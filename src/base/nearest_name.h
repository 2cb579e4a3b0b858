#pragma once

// Finds the name to suggest for a misspelt one.

#include <string>
#include <string_view>
#include <vector>

namespace firn {

/// Returns the candidate that `name` most likely misspells; empty if none is close.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace firn
