// The commonest spellings of values, read without allocation. A load spends much of its time here. Each means the same
// to a cast and to types/field_text.h, and anything else is left to them.
#pragma once

#include <array>
#include <charconv>
#include <chrono>
#include <string_view>

#include "base/strings.h"
#include "columns/column_view.h"
#include "types/type.h"

namespace firn::kernels::quick {

inline constexpr std::size_t kMostDigits = 18;
inline constexpr auto kPowers = [] {
  std::array<std::int64_t, kMostDigits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// Appends the text's digits to `number`. Returns false if the text has anything else.
inline bool add_digits(std::string_view text, std::int64_t& number) {
  for (const char c : text) {
    if (!is_ascii_digit(c)) return false;
    number = (number * 10) + (c - '0');
  }
  return true;
}

struct Number {
  std::int64_t digits = 0;
  int leading = 0, scale = 0;
};

/// Reads a number such as `-12.5`, without a leading zero or an exponent.
inline bool read_number(std::string_view text, Number& number) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.size() > kMostDigits) return false;
  std::size_t point = 0;
  for (; point < text.size() && is_ascii_digit(text[point]); ++point) {
    number.digits = (number.digits * 10) + (text[point] - '0');
  }
  if (point == 0 || (point > 1 && text.front() == '0')) return false;
  if (point < text.size() && (text[point] != '.' || !add_digits(text.substr(point + 1), number.digits))) return false;
  number.leading = static_cast<int>(point);
  number.scale = point < text.size() ? static_cast<int>(text.size() - point - 1) : 0;
  if (negative) number.digits = -number.digits;
  return true;
}

/// Reads a date such as `2026-03-04`.
inline bool read_date(std::string_view text, std::int64_t& days) {
  std::int64_t year = 0;
  std::int64_t month = 0;
  std::int64_t day = 0;
  if (text.size() != 10 || text[4] != '-' || text[7] != '-' || !add_digits(text.substr(0, 4), year) ||
      !add_digits(text.substr(5, 2), month) || !add_digits(text.substr(8, 2), day)) {
    return false;
  }
  const auto date = std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (year == 0 || !date.ok()) return false;
  days = std::chrono::sys_days(date).time_since_epoch().count();
  return true;
}

/// Reads `2026-03-04 10:30:00.25`, with no more decimals than `scale`.
inline bool read_timestamp(std::string_view text, int scale, FineTime& time) {
  constexpr std::size_t kWholeSeconds = 19;
  std::int64_t days = 0;
  std::int64_t hour = 0;
  std::int64_t minute = 0;
  std::int64_t second = 0;
  if (text.size() < kWholeSeconds || !read_date(text.substr(0, 10), days) || (text[10] != ' ' && text[10] != 'T') ||
      text[13] != ':' || text[16] != ':' || !add_digits(text.substr(11, 2), hour) ||
      !add_digits(text.substr(14, 2), minute) || !add_digits(text.substr(17, 2), second) || hour > 23 || minute > 59 ||
      second > 59) {
    return false;
  }
  time.micros = ((((((days * 24) + hour) * 60) + minute) * 60) + second) * kPowers[6];
  if (text.size() == kWholeSeconds) return true;
  const std::string_view decimals = text.substr(kWholeSeconds + 1);
  std::int64_t fraction = 0;
  if (text[kWholeSeconds] != '.' || decimals.empty() || std::ssize(decimals) > scale ||
      !add_digits(decimals, fraction)) {
    return false;
  }
  fraction *= kPowers[kNanosecondScale - decimals.size()];
  time = {time.micros + (fraction / kNanosPerMicro), static_cast<int>(fraction % kNanosPerMicro)};
  return true;
}

/// Writes the text's value in `type`, or returns false.
inline bool write(std::string_view text, const Type& type, ColumnWriter& out, std::size_t row) {
  Number number;
  std::int64_t days = 0;
  switch (type.kind) {
    case TypeKind::Number: {
      if (!read_number(text, number) || number.scale > type.scale || number.leading > leading_digits(type) ||
          type.scale > static_cast<int>(kMostDigits)) {
        return false;
      }
      out.set_integer(row, Int128{number.digits} * kPowers[static_cast<std::size_t>(type.scale - number.scale)]);
      return true;
    }
    case TypeKind::Float: {
      double value = 0;
      if (!read_number(text, number) || number.leading == static_cast<int>(kMostDigits)) return false;
      std::from_chars(text.begin(), text.end(), value);
      out.set_floating(row, value);
      return true;
    }
    case TypeKind::Boolean:
      out.set_boolean(row, text == "true");
      return text == "true" || text == "false";
    case TypeKind::Date:
      if (!read_date(text, days)) return false;
      out.set_integer(row, days);
      return true;
    case TypeKind::TimestampNtz: {
      FineTime time;
      if (!read_timestamp(text, type.scale, time)) return false;
      out.set_time(row, time);
      return true;
    }
    default:
      return false;
  }
}

}  // namespace firn::kernels::quick
