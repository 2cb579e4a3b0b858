#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/decimal.h"

// Snowflake's numeric format models, such as `$9,999.00` and `TM9`. docs/functions.md lists their elements, and a
// format with any other is an error.
namespace firn {

struct NumberFormat {
  /// Where the sign goes. The first two are next to the first digit, and the others stay in their own place.
  enum class Sign : std::uint8_t { Implied, Floating, Leading, Trailing };
  /// The last three are TM9, TME and TM.
  enum class Notation : std::uint8_t { Fixed, Positional, Scientific, Shorter };

  std::string whole, fraction;  ///< Digit places and group separators.
  std::string before, after;    ///< Text around the number.
  /// Text within the number, by the offset in `places()` that it precedes. An empty one stands for `_`.
  std::map<std::size_t, std::string> inner;
  Notation notation = Notation::Fixed;
  Sign sign = Sign::Implied;
  char plus = ' ';
  bool point = false, dollar = false, compact = false, exact = false, blank_zero = false, hex = false, percent = false;
  /// Whether the letters of hexadecimal digits or of an exponent are in lower case.
  bool lower_case = false;
  std::size_t exponent_letters = 0;
  /// The parameters of TM9.
  std::optional<int> most_decimals;
  std::size_t group_size = 0;

  [[nodiscard]] bool is_minimal() const { return notation != Notation::Fixed; }
  [[nodiscard]] bool has_digits() const { return point || is_minimal() || !whole.empty(); }
  [[nodiscard]] std::string places() const { return whole + (point ? "." : "") + fraction; }
};

NumberFormat parse_number_format(std::string_view text);
/// Returns the formats that `|` separates.
std::vector<std::string_view> format_alternatives(std::string_view text);

}  // namespace firn
