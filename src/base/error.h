#pragma once

// The exception that reports failures to users.

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/error_codes.h"

namespace firn {

/// A place in a statement. Lines count from 1 at its first token, and positions from 0, as in Snowflake.
struct Location {
  int line = 1;
  int position = 0;
};

/// Every failure that a user can see is an Error. `what()` is the whole message.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::optional<Location> location = std::nullopt)
      : std::runtime_error(message), code_(code), location_(location) {}

  [[nodiscard]] ErrorCode code() const { return code_; }
  [[nodiscard]] const std::optional<Location>& location() const { return location_; }

 private:
  ErrorCode code_;
  std::optional<Location> location_;
};

/// Returns an error that reads "SQL compilation error:", then the location if any, then `detail` on a line of its own.
Error compilation_error(ErrorCode code, std::string_view detail, std::optional<Location> location = std::nullopt);
/// Returns the error for a broken invariant, which is Firn's fault and never the user's.
Error internal_error(std::string_view detail);
Error cancelled_error();

}  // namespace firn
