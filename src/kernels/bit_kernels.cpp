// Bitwise operations on whole numbers and on BINARY values.

#include <fmt/core.h>

#include "kernels/kernel.h"
#include "types/calendar.h"

namespace firn::kernels {
namespace {

using plan::Function;
using Text = std::string_view;

constexpr std::int64_t kWordBits = 128;

Digits as_digits(Int128 word) {
  if (!fits_precision(word, kMaxPrecision)) throw number_out_of_range(Type::number());
  return {word};
}

void require_shift(std::int64_t bits) {
  if (bits < 0) throw Error(errc::kOutOfRange, "The count of bits to shift by cannot be negative");
}

/// Bits that leave the 128-bit word are dropped.
Digits shift_left(Int128 value, std::int64_t bits, int /*scale*/) {
  require_shift(bits);
  return as_digits(bits < kWordBits ? value << bits : 0);
}

Digits shift_right(Int128 value, std::int64_t bits, int /*scale*/) {
  require_shift(bits);
  return {value >> std::min(bits, kWordBits - 1)};
}

/// Returns zero for an index outside the value.
unsigned byte_at(Text bytes, std::int64_t index) {
  return index >= 0 && index < std::ssize(bytes) ? static_cast<unsigned char>(bytes[static_cast<std::size_t>(index)])
                                                 : 0U;
}

Bytes combine_bytes(Text a, Text b, Text operation, Text side) {
  if (side.empty() && a.size() != b.size()) {
    throw Error(errc::kUnequalLengths,
                fmt::format("The lengths of two variable-sized fields do not match: first length {}, second length {}",
                            a.size(), b.size()));
  }
  const std::int64_t size = std::max(std::ssize(a), std::ssize(b));
  const bool pads_left = side == "LEFT";
  const bool keeps_common = operation != "XOR";
  const bool keeps_different = operation != "AND";
  Bytes result;
  for (std::int64_t i = 0; i < size; ++i) {
    const unsigned x = byte_at(a, pads_left ? i - size + std::ssize(a) : i);
    const unsigned y = byte_at(b, pads_left ? i - size + std::ssize(b) : i);
    result.bytes += static_cast<char>((keeps_common ? x & y : 0U) | (keeps_different ? x ^ y : 0U));
  }
  return result;
}

Bytes shift_bytes(Text bytes, std::int64_t bits, bool leftward) {
  require_shift(bits);
  const std::int64_t offset = leftward ? bits : -bits;
  const auto odd_bits = static_cast<unsigned>(floor_modulo(offset, 8));
  Bytes result;
  for (std::int64_t i = 0; i < std::ssize(bytes); ++i) {
    const std::int64_t source = i + floor_divide(offset, 8);
    result.bytes +=
        static_cast<char>((byte_at(bytes, source) << odd_bits) | (byte_at(bytes, source + 1) >> (8 - odd_bits)));
  }
  return result;
}

}  // namespace

Kernels bit_kernels() {
  return {
      kernel(
          Function::BitAnd, +[](Int128 a, Int128 b, int /*scale*/) { return as_digits(a & b); }),
      kernel(
          Function::BitOr, +[](Int128 a, Int128 b, int /*scale*/) { return as_digits(a | b); }),
      kernel(
          Function::BitXor, +[](Int128 a, Int128 b, int /*scale*/) { return as_digits(a ^ b); }),
      kernel(Function::ShiftLeft, shift_left),
      kernel(Function::ShiftRight, shift_right),
      kernel(Function::CombineBytes, combine_bytes),
      kernel(Function::ShiftBytes, shift_bytes),
  };
}

}  // namespace firn::kernels
