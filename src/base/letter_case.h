#pragma once

// Unicode case mapping.

#include <string>
#include <string_view>

namespace firn {

/// Converts to upper case by Unicode's full mapping, in which one letter may become up to three: `ß` becomes `SS`.
std::string full_upper(std::string_view text);

}  // namespace firn
