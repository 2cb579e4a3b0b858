#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace firn {

/// Snowflake's number and SQLSTATE for a kind of failure. Codes that one folder alone raises are declared there.
struct ErrorCode {
  int number = 0;
  const char* sqlstate = "XX000";

  bool operator==(const ErrorCode& other) const { return number == other.number; }
  /// Whether a value or a file is at fault, and not the statement.
  [[nodiscard]] bool is_about_a_value() const { return number / 100'000 == 1; }
  /// Whether the message may quote rows, or the text of a view or function. Not every reader of a log or a history may
  /// see those.
  [[nodiscard]] bool may_quote_data() const;
  /// The number as six digits.
  [[nodiscard]] std::string text() const;
};

namespace errc {
inline constexpr ErrorCode kUnsupported{2, "0A000"};
inline constexpr ErrorCode kInternal{603, "XX000"};
inline constexpr ErrorCode kCancelled{604, "57014"};
inline constexpr ErrorCode kNoWarehouse{606, "57P03"};
inline constexpr ErrorCode kLockConflict{625, "57014"};
inline constexpr ErrorCode kHistoryExpired{707, "02000"};
inline constexpr ErrorCode kFutureData{708, "02000"};
inline constexpr ErrorCode kInvalidIdentifier{904, "42000"};
inline constexpr ErrorCode kSyntax{1003, "42000"};
inline constexpr ErrorCode kInvalidValue{1008, "22023"};
inline constexpr ErrorCode kAlreadyExists{2002, "42710"};
inline constexpr ErrorCode kNoSuchRelation{2003, "42S02"};
inline constexpr ErrorCode kNoSuchObject{2003, "02000"};
inline constexpr ErrorCode kViewExpansion{2037, "42601"};
inline constexpr ErrorCode kNotInitialized{2741, "55000"};
inline constexpr ErrorCode kTooManyRows{90150, "22000"};
inline constexpr ErrorCode kChangeTrackingOff{91930, "55000"};
inline constexpr ErrorCode kInvalidOperation{100044, "22000"};
inline constexpr ErrorCode kOutOfRange{100046, "22003"};
inline constexpr ErrorCode kBadRegexp{100048, "2201B"};
inline constexpr ErrorCode kDivisionByZero{100051, "22012"};
inline constexpr ErrorCode kBadJson{100069, "22P02"};
inline constexpr ErrorCode kBadVariant{100071, "22000"};
inline constexpr ErrorCode kTooLong{100078, "22000"};
inline constexpr ErrorCode kFormatMismatch{100096, "22007"};
inline constexpr ErrorCode kDuplicateKey{100103, "22000"};
inline constexpr ErrorCode kBadEncoding{100115, "22000"};
inline constexpr ErrorCode kNumberFormatMismatch{100140, "22007"};
/// The machine, not the statement: a data directory that cannot be used, a full disk, too little memory.
inline constexpr ErrorCode kResource{300005, "58030"};
}  // namespace errc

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
