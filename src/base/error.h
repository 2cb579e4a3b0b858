#pragma once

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

/// Every failure that a user can see. `what()` is the whole message.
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

/// "SQL compilation error:", the place if there is one, and `detail` on a line of its own.
Error compilation_error(ErrorCode code, std::string_view detail, std::optional<Location> location = std::nullopt);
/// A broken invariant: Firn's fault, never the user's.
Error internal_error(std::string_view detail);
Error cancelled_error();

}  // namespace firn
