#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "types/number_format.h"

// Text as numbers, in the formats of types/number_format.h.
namespace firn {

/// Returns a regular expression, for RE2 or Java, that matches the whole of what the format reads without FX. Its
/// groups hold the sign, digits, point and exponent, with perhaps blanks and group separators.
std::string number_pattern(const NumberFormat& format);

/// Returns the number in the text, written as a cast reads it, or nothing if the text follows none of the format's
/// alternatives.
std::optional<std::string> plain_number_text(std::string_view text, std::string_view format);

}  // namespace firn
