#include "files/inference.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "plan/file_source.h"
#include "types/decimal.h"
#include "types/json.h"

namespace firn::files {
namespace {

constexpr int kMostFloatDigits = 17;
constexpr int kMostDecimalBytes = 512;

bool is_date_or_timestamp(const Type& type) { return type.kind == TypeKind::Date || type.is_timestamp(); }

/// Divides a number in base 256 by ten, and returns the remainder.
char take_last_digit(std::vector<unsigned>& number) {
  unsigned rest = 0;
  for (unsigned& byte : number) {
    const unsigned part = (rest << 8U) + byte;
    byte = part / 10;
    rest = part % 10;
  }
  return static_cast<char>('0' + rest);
}

}  // namespace

Type wider_type(const Type& a, const Type& b) {
  if (a.kind > b.kind) return wider_type(b, a);
  if (a.kind == TypeKind::Null || a == b) return b;
  if (a.kind == TypeKind::Number && b.kind == TypeKind::Number) {
    const int scale = std::max(a.scale, b.scale);
    return Type::number(std::min(std::max(leading_digits(a), leading_digits(b)) + scale, kMaxPrecision), scale);
  }
  if (a.is_numeric() && b.is_numeric()) return a.scale == 0 && a.precision > kMostFloatDigits ? Type::varchar() : b;
  if (is_date_or_timestamp(a) && is_date_or_timestamp(b)) return b;
  return b.is_semi_structured() ? Type::variant() : Type::varchar();
}

std::string exact_decimal(std::string_view bytes, int scale) {
  if (std::ssize(bytes) > kMostDecimalBytes || scale < 0 || scale > 2 * kMostDecimalBytes)
    throw Error(errc::kBadFile, "The file has a decimal of more than a thousand digits.");
  const bool negative = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0;
  std::vector<unsigned> magnitude;
  for (const char c : bytes) magnitude.push_back(static_cast<unsigned char>(negative ? ~c : c));
  // The complement is one less than the magnitude. The division copes if the last byte becomes 256.
  if (negative) ++magnitude.back();
  std::string text;
  while (std::ssize(text) <= scale || std::ranges::any_of(magnitude, [](unsigned byte) { return byte != 0; }))
    text += take_last_digit(magnitude);
  if (scale > 0) {
    text.insert(static_cast<std::size_t>(scale), 1, '.');
    text.erase(0, text.find_first_not_of('0'));
    if (text.front() == '.') text.erase(0, 1);
  }
  if (negative) text += '-';
  std::ranges::reverse(text);
  const std::optional<Decimal> number = parse_decimal(text);
  return number ? json::number(number->digits, number->scale) : json::string(text);
}

}  // namespace firn::files
