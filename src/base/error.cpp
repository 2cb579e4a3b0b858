#include "base/error.h"

#include <fmt/core.h>

namespace firn {

std::string ErrorCode::text() const { return fmt::format("{:06}", number); }

bool ErrorCode::may_quote_data() const {
  return is_about_a_value() || *this == errc::kTooManyRows || *this == errc::kInvalidValue ||
         *this == errc::kViewExpansion;
}

Error compilation_error(ErrorCode code, std::string_view detail, std::optional<Location> location) {
  const std::string place =
      location ? fmt::format(" error line {} at position {}", location->line, location->position) : "";
  return {code, fmt::format("SQL compilation error:{}\n{}", place, detail), location};
}

Error internal_error(std::string_view detail) {
  return {errc::kInternal, fmt::format("SQL execution internal error:\n{}", detail)};
}

Error cancelled_error() { return {errc::kCancelled, "SQL execution canceled"}; }

}  // namespace firn
