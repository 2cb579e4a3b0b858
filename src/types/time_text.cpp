#include "types/time_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/strings.h"
#include "types/decimal.h"

namespace firn {
namespace {

using Element = TimeToken::Element;
using Token = TimeToken;

// A longer spelling comes before any that it starts with.
constexpr auto kElements = std::to_array<Token>({
    {Element::Year, "YYYY"},
    {Element::Year, "UUUU"},
    {Element::ShortYear, "YY"},
    {Element::MonthName, "MMMM"},
    {Element::ShortMonthName, "MON"},
    {Element::Month, "MM"},
    {Element::Day, "DD"},
    {Element::DayName, "DY"},
    {Element::Hour, "HH24"},
    {Element::Hour12, "HH12"},
    {Element::Hour, "HH"},
    {Element::Meridiem, "AM"},
    {Element::Meridiem, "PM"},
    {Element::Minute, "MI"},
    {Element::Second, "SS"},
    {Element::Fraction, "FF"},
    {Element::ZoneHour, "TZH"},
    {Element::ZoneMinute, "TZM"},
    {Element::ShortYear, "Y", true},
    {Element::Month, "MO", true},
    {Element::Day, "D", true},
    {Element::Hour, "H24", true},
    {Element::Hour12, "H12", true},
    {Element::Hour, "H", true},
    {Element::Meridiem, "P", true},
    {Element::Minute, "ME", true},
    {Element::Second, "S", true},
});

const Token* element_at(std::string_view format) {
  const auto* found =
      std::ranges::find_if(kElements, [&](const Token& token) { return starts_ignoring_case(format, token.text); });
  return found == kElements.end() ? nullptr : found;
}

/// Whether the word of the format in which `rest` begins has only elements, and ISO 8601's T and Z. Elsewhere, as in
/// `hours` or `EST`, the short elements are plain letters.
bool is_in_word_of_elements(std::string_view format, std::string_view rest) {
  const auto is_in_word = [](char c) { return is_ascii_letter(c) || is_ascii_digit(c); };
  std::size_t at = format.size() - rest.size();
  while (at > 0 && is_in_word(format[at - 1])) --at;
  while (at < format.size() && is_in_word(format[at])) {
    const Token* token = element_at(format.substr(at));
    const char c = format[at];
    if (token == nullptr && c != 'T' && c != 'Z' && !is_ascii_digit(c)) return false;
    at += token != nullptr ? token->text.size() : 1;
  }
  return true;
}

/// Removes the first element of `format`, which is what is left of `whole`.
Token take_token(std::string_view whole, std::string_view& format) {
  const auto take = [&](std::size_t count) {
    const std::string_view taken = format.substr(0, count);
    format.remove_prefix(taken.size());
    return taken;
  };
  if (format.front() == '"') {
    take(1);
    const Token quoted{Element::Literal, take(format.find('"'))};
    take(1);
    return quoted;
  }
  const Token* token = is_ascii_letter(format.front()) ? element_at(format) : nullptr;
  if (token == nullptr || (token->is_short && !is_in_word_of_elements(whole, format)))
    return {Element::Literal, take(1)};
  take(token->text.size());
  const bool sized = token->element == Element::Fraction && !format.empty() && is_ascii_digit(format.front());
  return {token->element, take(sized ? 1 : 0), token->is_short};
}

std::string element_text(const Token& token, const WallTime& wall) {
  const auto part = [&](DatePart which) {
    return static_cast<int>(extract_part(which, FineTime{wall.time, wall.nanos}));
  };
  const auto padded = [&](int number) { return fmt::format("{:0{}}", number, token.is_short ? 1 : 2); };
  const int offset = wall.offset_minutes.value_or(0);
  switch (token.element) {
    case Element::Literal:
      break;
    case Element::Year:
      return fmt::format("{:04}", part(DatePart::Year));
    case Element::ShortYear:
      return padded(std::abs(part(DatePart::Year)) % 100);
    case Element::MonthName:
      return std::string(month_name(part(DatePart::Month)));
    case Element::ShortMonthName:
      return std::string(month_name(part(DatePart::Month)).substr(0, 3));
    case Element::Month:
      return padded(part(DatePart::Month));
    case Element::Day:
      return padded(part(DatePart::Day));
    case Element::DayName:
      return std::string(day_name(part(DatePart::DayOfWeek)).substr(0, 3));
    case Element::Hour:
      return padded(part(DatePart::Hour));
    case Element::Hour12:
      return padded(((part(DatePart::Hour) + 11) % 12) + 1);
    case Element::Meridiem:
      return {part(DatePart::Hour) < 12 ? "AM" : "PM", token.is_short ? 1U : 2U};
    case Element::Minute:
      return padded(part(DatePart::Minute));
    case Element::Second:
      return padded(part(DatePart::Second));
    case Element::Fraction:
      return fmt::format("{:09}", part(DatePart::Nanosecond))
          .substr(0, token.text.empty() ? 9 : static_cast<std::size_t>(token.text.front() - '0'));
    case Element::ZoneHour:
      return (offset < 0 ? "-" : "+") + padded(std::abs(offset) / 60);
    case Element::ZoneMinute:
      return padded(std::abs(offset) % 60);
  }
  return std::string(token.text);
}

/// Reads the fields of a date and time from the front of a text. Each step says whether it matched.
class TimeReader {
 public:
  /// This reader is for a format that is being guessed, whose years must have four digits.
  explicit TimeReader(std::string_view text) : whole_(trimmed(text)), text_(whole_) {}
  /// This reader is for a format that the user gave.
  TimeReader(std::string_view text, int century_start)
      : whole_(trimmed(text)), text_(whole_), century_start_(century_start), least_year_digits_(1) {}

  bool read_format(std::string_view whole) {
    for (std::string_view format = whole; !format.empty();) {
      const Token token = take_token(whole, format);
      // A fraction may be left out, with its point.
      if (token.text == "." && starts_ignoring_case(format, "FF") && !text_.starts_with('.')) {
        take_token(whole, format);
      } else if (!read(token)) {
        return false;
      }
    }
    return true;
  }

  bool read_iso_date() {
    return number(date_.year, 4, 4) && skip('-') && number(date_.month) && skip('-') && number(date_.day);
  }

  /// Reads `HH[:MI[:SS[.FF]]] [AM] [offset]`, if anything is left.
  bool read_time_after_date() {
    if (text_.empty()) return true;
    if (!skip('T') && !skip_spaces()) return false;
    if (text_.starts_with('+') || text_.starts_with('-') || text_.starts_with('Z')) return read_offset();
    return read_time_of_day(false);
  }

  bool read_time_of_day(bool needs_minutes) {
    if (!number(hour_)) return false;
    if (skip(':')) {
      if (!number(minute_)) return false;
      if (skip(':') && (!number(second_) || (skip('.') && !fraction()))) return false;
    } else if (needs_minutes) {
      return false;
    }
    skip_spaces();
    if (meridiem()) skip_spaces();
    return text_.empty() || read_offset();
  }

  /// Returns nothing unless all the text was read, and names a real time.
  [[nodiscard]] std::optional<WallTime> result() const {
    const std::optional<Micros> midnight = midnight_of(date_);
    if (!text_.empty() || !midnight || hour_ > (afternoon_ ? 12 : 23) || minute_ > 59 || second_ > 59 ||
        zone_hour_ > 23 || zone_minute_ > 59) {
      return std::nullopt;
    }
    int hour = hour_;
    if (afternoon_) hour = (hour % 12) + (*afternoon_ ? 12 : 0);
    WallTime wall{*midnight + (hour * kMicrosPerHour) + (minute_ * kMicrosPerMinute) + (second_ * kMicrosPerSecond) +
                  (nanos_ / kNanosPerMicro)};
    wall.nanos = nanos_ % kNanosPerMicro;
    if (zone_sign_ != 0) wall.offset_minutes = zone_sign_ * ((zone_hour_ * 60) + zone_minute_);
    return wall;
  }

 private:
  bool read(const Token& token) {
    skip_spaces();
    switch (token.element) {
      case Element::Literal:
        return literal(token.text);
      case Element::Year:
        return number(date_.year, least_year_digits_, 4);
      case Element::ShortYear:
        return short_year();
      case Element::MonthName:
      case Element::ShortMonthName:
        return month_by_name();
      case Element::Month:
        return number(date_.month);
      case Element::Day:
        return number(date_.day);
      case Element::DayName:
        return day_by_name();
      case Element::Hour:
      case Element::Hour12:
        return number(hour_);
      case Element::Meridiem:
        return token.is_short ? meridiem("A", "P") : meridiem();
      case Element::Minute:
        return number(minute_);
      case Element::Second:
        return number(second_);
      case Element::Fraction:
        return fraction();
      case Element::ZoneHour:
        // The sign may be left out, unless a digit comes just before.
        return zone_hour() || (!follows_digit() && number(zone_hour_));
      case Element::ZoneMinute:
        return number(zone_minute_);
    }
    return false;
  }

  bool skip(char c) {
    if (!text_.starts_with(c)) return false;
    text_.remove_prefix(1);
    return true;
  }

  bool skip_spaces() {
    const bool any = skip(' ');
    while (skip(' ')) {
    }
    return any;
  }

  bool word(std::string_view expected) {
    if (!starts_ignoring_case(text_, expected)) return false;
    text_.remove_prefix(expected.size());
    return true;
  }

  [[nodiscard]] bool follows_digit() const {
    return text_.size() < whole_.size() && is_ascii_digit(whole_[whole_.size() - text_.size() - 1]);
  }

  /// A space in the format may be missing from the text, except between digits.
  bool literal(std::string_view expected) {
    if (expected.empty() || !trimmed(expected).empty()) return word(trimmed(expected));
    return text_.empty() || !is_ascii_digit(text_.front()) || !follows_digit();
  }

  bool number(int& value, std::size_t least = 1, std::size_t most = 2) {
    std::size_t count = 0;
    for (value = 0; count < most && count < text_.size() && is_ascii_digit(text_[count]); ++count) {
      value = (value * 10) + (text_[count] - '0');
    }
    text_.remove_prefix(count);
    return count >= least;
  }

  bool short_year() {
    if (!number(date_.year, least_year_digits_ == 1 ? 1 : 2)) return false;
    date_.year = century_start_ + static_cast<int>(floor_modulo(date_.year - century_start_, 100));
    return true;
  }

  bool name(std::string_view full) { return word(full) || word(full.substr(0, 3)); }

  bool month_by_name() {
    for (date_.month = 1; date_.month <= 12; ++date_.month) {
      if (name(month_name(date_.month))) return true;
    }
    return false;
  }

  bool day_by_name() {
    for (int day = 0; day < 7; ++day) {
      if (name(day_name(day))) return true;
    }
    return false;
  }

  bool meridiem(std::string_view am = "AM", std::string_view pm = "PM") {
    const bool afternoon = word(pm);
    if (!afternoon && !word(am)) return false;
    afternoon_ = afternoon;
    return true;
  }

  bool fraction() {
    const std::size_t before = text_.size();
    for (int weight = 100'000'000; !text_.empty() && is_ascii_digit(text_.front()); weight /= 10) {
      nanos_ += weight * (text_.front() - '0');
      text_.remove_prefix(1);
    }
    return text_.size() < before;
  }

  bool zone_hour() {
    zone_sign_ = text_.starts_with('-') ? -1 : 1;
    return word("Z") || ((skip('-') || skip('+')) && number(zone_hour_));
  }

  bool read_offset() {
    if (word("UTC") || word("GMT")) {
      zone_sign_ = 1;
      return true;
    }
    if (!zone_hour()) return false;
    return (!skip(':') && text_.empty()) || number(zone_minute_, 2);
  }

  std::string_view whole_;
  std::string_view text_;
  int century_start_ = 1970;
  std::size_t least_year_digits_ = 4;
  CivilDate date_;
  int hour_ = 0, minute_ = 0, second_ = 0, nanos_ = 0;
  std::optional<bool> afternoon_;
  int zone_sign_ = 0, zone_hour_ = 0, zone_minute_ = 0;
};

std::optional<FineTime> detect_epoch(std::string_view text) {
  text = trimmed(text);
  if (!std::ranges::all_of(text.substr(text.starts_with('-') ? 1 : 0), is_ascii_digit)) return std::nullopt;
  const std::optional<Int128> count = parse_digits(text, 0);
  const std::optional<Int128> nanos = count ? epoch_nanoseconds(*count) : std::nullopt;
  return nanos ? std::optional(FineTime::of(*nanos)) : std::nullopt;
}

}  // namespace

std::optional<Int128> epoch_nanoseconds(Int128 count) {
  Int128 limit = 31'536'000'000;
  for (int scale = 0; scale <= 9; scale += 3, limit *= 1000) {
    if (count < limit && count > -limit) return count * power_of_ten(9 - scale);
  }
  return std::nullopt;
}

std::vector<TimeToken> time_tokens(std::string_view format) {
  std::vector<TimeToken> tokens;
  for (std::string_view rest = format; !rest.empty();) tokens.push_back(take_token(format, rest));
  return tokens;
}

std::string format_time(const WallTime& time, std::string_view format) {
  std::string text;
  for (const std::string_view whole = format; !format.empty();) {
    const Token token = take_token(whole, format);
    if (token.element != Element::ZoneHour || time.offset_minutes) {
      text += element_text(token, time);
      continue;
    }
    // One letter stands for the whole offset of a time that has none.
    text += 'Z';
    for (const std::string_view minutes : {":TZM", "TZM"})
      format.remove_prefix(starts_ignoring_case(format, minutes) ? minutes.size() : 0);
  }
  return text;
}

std::optional<WallTime> parse_time(std::string_view text, std::string_view format, int century_start) {
  TimeReader reader(text, century_start);
  return reader.read_format(format) ? reader.result() : std::nullopt;
}

std::optional<WallTime> parse_date_and_time(std::string_view text, std::string_view date_format) {
  TimeReader reader(text);
  return reader.read_format(date_format) && reader.read_time_after_date() ? reader.result() : std::nullopt;
}

std::optional<WallTime> detect_timestamp(std::string_view text) {
  if (TimeReader reader(text); reader.read_iso_date()) {
    return reader.read_time_after_date() ? reader.result() : std::nullopt;
  }
  if (const std::optional<FineTime> epoch = detect_epoch(text)) return WallTime{epoch->micros, 0, epoch->nanos};
  for (const std::string_view date : {"DD-MON-YYYY", "MM/DD/YYYY", "DY, DD MON YYYY"}) {
    if (const std::optional<WallTime> time = parse_date_and_time(text, date)) return time;
  }
  TimeReader reader(text);
  return reader.read_format("DY MON DD HH24:MI:SS TZHTZM YYYY") ? reader.result() : std::nullopt;
}

std::optional<WallTime> detect_time_of_day(std::string_view text) {
  if (const std::optional<FineTime> epoch = detect_epoch(text))
    return WallTime{floor_modulo(floor_divide(epoch->micros, kMicrosPerSecond) * kMicrosPerSecond, kMicrosPerDay)};
  TimeReader reader(text);
  const std::optional<WallTime> wall = reader.read_time_of_day(true) ? reader.result() : detect_timestamp(text);
  if (!wall) return std::nullopt;
  return WallTime{floor_modulo(wall->time, kMicrosPerDay), std::nullopt, wall->nanos};
}

}  // namespace firn
