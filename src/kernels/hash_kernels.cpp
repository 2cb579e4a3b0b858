// Firn's own hash, and the random fractions that are drawn from it.

#include <re2/re2.h>

#include <cmath>

#include "base/bytes.h"
#include "kernels/kernel.h"
#include "types/json.h"
#include "types/time_zone.h"
#include "types/value_text.h"

namespace firn::kernels {
namespace {

using plan::Function;
using Text = std::string_view;

/// The finishing step of SplitMix64.
std::uint64_t mix(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15U;
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

/// The hash is FNV-1a, mixed. Users store its values, so it must never change.
std::int64_t hash_text(Text text) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char c : json::plain(text)) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3U;
  return static_cast<std::int64_t>(mix(hash));
}

double fraction(Int128 seed) {
  return std::ldexp(static_cast<double>(mix(static_cast<std::uint64_t>(seed)) >> 11U), -53);
}

/// Returns the hash form of one JSON string or FLOAT.
std::string token_form(Text token) {
  if (token.starts_with('"')) {
    if (!json::has_instant(token)) return std::string(token);
    const Int128 shifted = parse_digits(token.substr(json::kTypeMark.size() + 1, json::kInstantDigits), 0).value_or(0);
    return variant_of(shifted - power_of_ten(json::kInstantDigits - 1), Type::timestamp_ltz(), kUtc);
  }
  // Up to here a FLOAT's own value is used, and beyond it the digits that it is written with.
  constexpr double kLargestExact = 9e18;
  const double value = parse_float(token).value_or(0);
  if (value != std::trunc(value)) return std::string(token);
  const std::optional<Int128> whole =
      std::abs(value) < kLargestExact ? std::optional(static_cast<Int128>(value)) : parse_digits(token, 0);
  return whole ? number_text(*whole) : std::string(token);
}

std::string hash_form(Text variant) {
  static const RE2 kToken(R"("(?:[^"\\]|\\.)*"|-?\d\.\d+e\+\d+)");
  if (variant.find("e+") == Text::npos && !json::has_instant(variant)) return std::string(variant);
  std::string form;
  std::size_t copied = 0;
  for (re2::StringPiece token; kToken.Match(variant, copied, variant.size(), RE2::UNANCHORED, &token, 1);) {
    const auto start = static_cast<std::size_t>(token.data() - variant.data());
    form.append(variant.substr(copied, start - copied)).append(token_form({token.data(), token.size()}));
    copied = start + token.size();
  }
  return form.append(variant.substr(copied));
}

/// Dynamic tables store this hash, so it must never change. It has 59 bits, so that it fits eighteen digits.
void path_hashes(Arguments args, ColumnWriter& out, std::size_t rows) {
  std::string bytes;
  for (std::size_t row = 0; row < rows; ++row) {
    bytes.clear();
    for (const ColumnView& arg : args)
      ByteWriter(bytes).put(static_cast<std::int64_t>(arg.is_null(row) ? -1 : arg.integer(row)));
    out.set_integer(row, hash_bytes(bytes) >> 5U);
  }
}

}  // namespace

Kernels hash_kernels() {
  return {kernel(Function::Hash, hash_text),
          kernel(Function::HashForm, hash_form),
          kernel(Function::Fraction, fraction),
          {kernel_name(Function::PathHash), Kernel::Result::Integer, Kernel::kVariadic, path_hashes}};
}

}  // namespace firn::kernels
