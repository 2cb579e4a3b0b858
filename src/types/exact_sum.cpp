#include "types/exact_sum.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace firn {
namespace {

using Unsigned128 = unsigned __int128;

constexpr int kDigitBits = 32;
/// A cell overflows only after twice as many additions.
constexpr std::int64_t kMostAdditions = std::int64_t{1} << 30U;

/// A finite FLOAT's magnitude is `mantissa` times two to the power of `exponent`.
struct Parts {
  std::uint64_t mantissa;
  int exponent;

  explicit Parts(double number) {
    constexpr int kFractionBits = 52;
    constexpr int kLeastExponent = -1074;
    const auto bits = std::bit_cast<std::uint64_t>(std::abs(number));
    const auto biased = static_cast<int>(bits >> kFractionBits);
    const std::uint64_t hidden = std::uint64_t{1} << kFractionBits;
    mantissa = (bits & (hidden - 1)) | (biased > 0 ? hidden : 0);
    exponent = kLeastExponent + std::max(biased - 1, 0);
  }
};

}  // namespace

std::int64_t* ExactSum::reach(std::int32_t lowest, std::int32_t count, std::int64_t additions) {
  if (additions_ > kMostAdditions) {
    const Value carried = value();
    *this = {};
    add(carried);
  }
  additions_ += additions;
  if (size_ == 0) lowest_ = lowest;
  if (lowest < lowest_ || lowest + count > lowest_ + size_) {
    const std::int32_t below = std::max(0, lowest_ - lowest);
    const std::int32_t size = below + std::max(size_, lowest + count - lowest_);
    if (size > kInlineCells) {
      std::vector<std::int64_t> wider(size);
      std::copy_n(cells(), size_, wider.begin() + below);
      many_ = std::move(wider);
    } else {
      std::rotate(few_.begin(), few_.end() - below, few_.end());
    }
    lowest_ -= below;
    size_ = size;
  }
  return cells() + (lowest - lowest_);
}

void ExactSum::add(std::initializer_list<double> factors, bool subtracts) {
  int exponent = 0;
  for (const double factor : factors) {
    if (factor == 0) return;
    exponent += Parts(factor).exponent;
    subtracts = subtracts != (factor < 0);
  }
  // The product starts as the power of two that aligns it with the digits.
  std::array<std::uint64_t, 5> product{std::uint64_t{1} << (static_cast<unsigned>(exponent) % kDigitBits)};
  std::size_t words = 1;
  for (const double factor : factors) {
    Unsigned128 carry = 0;
    for (std::size_t i = 0; i < words; ++i, carry >>= 64U) {
      carry += Unsigned128{product[i]} * Parts(factor).mantissa;
      product[i] = static_cast<std::uint64_t>(carry);
    }
    product[words++] = static_cast<std::uint64_t>(carry);
  }
  constexpr std::size_t kMantissaBits = 53;
  const auto count = static_cast<std::int32_t>(((kMantissaBits * factors.size()) / kDigitBits) + 2);
  std::int64_t* cell = reach(exponent >> 5, count, 1);
  for (std::int32_t i = 0; i < count; ++i) {
    const std::int64_t digit = static_cast<std::uint32_t>(product[i / 2] >> (kDigitBits * (i % 2)));
    cell[i] += subtracts ? -digit : digit;
  }
}

void ExactSum::add(const Value& value) {
  if (value.digits.empty()) return;
  std::int64_t* cell = reach(value.lowest, static_cast<std::int32_t>(value.digits.size()), 1);
  for (const std::int64_t digit : value.digits) *cell++ += value.is_negative ? -digit : digit;
}

void ExactSum::add(const ExactSum& other, bool subtracts) {
  if (other.size_ == 0) return;
  if (other.additions_ > kMostAdditions / 2) {
    Value carried = other.value();
    carried.is_negative = carried.is_negative != subtracts;
    return add(carried);
  }
  std::int64_t* cell = reach(other.lowest_, other.size_, other.additions_);
  for (const std::int64_t each : std::span(other.cells(), other.size_)) *cell++ += subtracts ? -each : each;
}

ExactSum::Value ExactSum::value() const {
  Value result{.lowest = lowest_};
  result.digits.reserve(size_ + 1);
  for (const std::int64_t sign : {1, -1}) {
    std::int64_t carry = 0;
    result.digits.clear();
    for (const std::int64_t cell : std::span(cells(), size_)) {
      carry += sign * cell;
      result.digits.push_back(static_cast<std::uint32_t>(carry));
      carry >>= kDigitBits;
    }
    result.digits.push_back(static_cast<std::uint32_t>(carry));
    result.is_negative = sign < 0;
    if (carry >= 0) break;
  }
  while (!result.digits.empty() && result.digits.back() == 0) result.digits.pop_back();
  const auto first = std::ranges::find_if(result.digits, [](std::uint32_t digit) { return digit != 0; });
  result.lowest = result.digits.empty() ? 0 : lowest_ + static_cast<std::int32_t>(first - result.digits.begin());
  result.digits.erase(result.digits.begin(), first);
  return result;
}

double ExactSum::rounded() const {
  const auto [is_negative, lowest, digits] = value();
  // Three digits hold more bits than a FLOAT. A last bit stands for all below them, so that a near tie is not taken for
  // one.
  const std::size_t dropped = digits.size() - std::min<std::size_t>(digits.size(), 3);
  Unsigned128 top = 0;
  for (std::size_t i = digits.size(); i > dropped; --i) top = (top << kDigitBits) | digits[i - 1];
  if (dropped > 0) top |= 1U;
  const double magnitude = std::ldexp(static_cast<double>(top), kDigitBits * (lowest + static_cast<int>(dropped)));
  return is_negative ? -magnitude : magnitude;
}

void ExactSum::write(ByteWriter& out) const {
  const auto [is_negative, lowest, digits] = value();
  out.put(static_cast<std::int16_t>(is_negative ? -std::ssize(digits) : std::ssize(digits)));
  out.put(static_cast<std::int16_t>(lowest));
  for (const std::uint32_t digit : digits) out.put(digit);
}

ExactSum ExactSum::read(ByteReader& in) {
  const auto count = in.get<std::int16_t>();
  const auto lowest = in.get<std::int16_t>();
  ExactSum sum;
  for (std::int64_t& cell : std::span(sum.reach(lowest, std::abs(count), 1), std::abs(count)))
    cell = (count < 0 ? -1 : 1) * std::int64_t{in.get<std::uint32_t>()};
  return sum;
}

}  // namespace firn
