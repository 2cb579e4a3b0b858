#include "files/cell_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/strings.h"
#include "types/decimal.h"
#include "types/time_text.h"

namespace firn::files {
namespace {

constexpr std::int64_t kMillisPerDay = kMicrosPerDay / 1000;
// The day numbers of 1970-01-01 in the two date systems, and of the day after 9999-12-31 in the usual one.
constexpr std::int64_t kEpochFrom1900 = 25'569;
constexpr std::int64_t kEpochFrom1904 = 24'107;
constexpr double kEndOfDates = 2'958'466;
/// The 1900 date system counts a 29 February 1900, which did not exist.
constexpr double kPhantomLeapDay = 60;

/// Returns a format's symbols in lower case, without its literal text, colours and conditions. `[h]` leaves a `[`.
std::string symbols_of(std::string_view code) {
  std::string symbols;
  for (std::size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
    const char c = ascii_lower(code[i]);
    if (c == '"' || c == '[') {
      const std::size_t end = std::min(code.find(c == '"' ? '"' : ']', i + 1), code.size());
      if (c == '[' && code.substr(i + 1, end - i - 1).find_first_not_of("hHmMsS") == std::string_view::npos)
        symbols += c;
      i = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++i;
    } else {
      symbols += c;
    }
  }
  return symbols;
}

/// Returns the fewest digits that give the same double. Workbooks store 1.1 as 1.1000000000000001.
std::string shortest_text(double number) {
  const bool is_extreme = number != 0 && (std::abs(number) < 1e-15 || std::abs(number) >= 1e15);
  std::array<char, 64> buffer{};
  const auto style = is_extreme ? std::chars_format::scientific : std::chars_format::fixed;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number + 0.0, style).ptr};
}

}  // namespace

CellFormat::CellFormat(std::string_view code) {
  const std::string symbols = symbols_of(code);
  const auto has_any = [&](std::string_view set) { return symbols.find_first_of(set) != std::string::npos; };
  is_duration_ = has_any("[");
  has_time_ = has_any("hs[");
  // `m` is the minute beside an hour or a second, and otherwise the month.
  has_date_ = has_any("yd") || (has_any("m") && !has_time_);
  if (symbols.find_first_not_of('0') == std::string::npos) padded_width_ = symbols.size();
}

CellFormat CellFormat::built_in(std::int64_t id) {
  const auto among = [&](int first, int last) { return id >= first && id <= last; };
  if (id == 22) return CellFormat("yyyy h");
  if (id == 46) return CellFormat("[h]");
  if (among(18, 21) || among(32, 35) || among(45, 47)) return CellFormat("h");
  return among(14, 17) || among(27, 36) || among(50, 58) ? CellFormat("yyyy") : CellFormat();
}

std::string CellFormat::text_of(std::string_view stored, bool from_1904, bool decimal_comma) const {
  const std::optional<double> number = parse_float(stored);
  if (!number || !std::isfinite(*number)) return std::string(stored);
  if ((has_date_ || has_time_) && *number >= 0 && *number < kEndOfDates) return time_text(*number, from_1904);
  // Other programs write whole numbers that are too long for a double.
  std::string text =
      stored.find_first_of(".eE") == std::string_view::npos ? std::string(stored) : shortest_text(*number);
  if (text.size() < padded_width_ && std::ranges::all_of(text, is_ascii_digit))
    text.insert(0, padded_width_ - text.size(), '0');
  if (decimal_comma) std::ranges::replace(text, '.', ',');
  return text;
}

std::string CellFormat::time_text(double days, bool from_1904) const {
  // Spreadsheets keep times to the millisecond. Finer digits are the error of the double.
  const std::int64_t millis = std::llround(days * kMillisPerDay);
  const std::string fraction = millis % 1000 == 0 ? "" : fmt::format(".{:03}", millis % 1000);
  if (is_duration_ || (!has_date_ && days < kPhantomLeapDay) || (has_time_ && !from_1904 && millis < kMillisPerDay)) {
    const std::int64_t seconds = millis / 1000;
    return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60, fraction);
  }
  const std::int64_t epoch = from_1904 ? kEpochFrom1904 : kEpochFrom1900 - (days < kPhantomLeapDay ? 1 : 0);
  const WallTime time{(millis - (epoch * kMillisPerDay)) * 1000};
  if (!has_time_ && millis % kMillisPerDay == 0) return format_time(time, "YYYY-MM-DD");
  return format_time(time, "YYYY-MM-DD HH24:MI:SS") + fraction;
}

}  // namespace firn::files
