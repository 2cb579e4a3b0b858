#pragma once

// Durations as text, in the form of a target lag.

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace firn {

/// Parses text such as `5 minutes`, `1 min` or `1 hour, 30 minutes`. The counts are whole numbers, the units go from
/// milliseconds to days, and the total is at most a century. Returns nothing for any other text.
std::optional<Duration> parse_duration(std::string_view text);
/// Formats a duration in words, such as `1 minute, 30 seconds`.
std::string duration_text(Duration duration);

}  // namespace firn
