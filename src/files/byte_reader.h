// Decodes the integers and byte strings of binary formats.
#pragma once

#include <cstdint>
#include <exception>
#include <string_view>

namespace firn::files {

/// Thrown for bytes that break the rules of their format. The caller that knows the file's name turns it into an Error.
struct Malformed : std::exception {};

/// Reads an integer in groups of seven bits, the lowest first, as in Thrift and Avro. `next` returns one byte.
template <class Next>
std::uint64_t read_varint(Next next) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = next();
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80U) return value;
  }
  throw Malformed();
}

/// Thrift and Avro keep the sign of an integer in its lowest bit.
constexpr std::int64_t from_zigzag(std::uint64_t value) {
  return static_cast<std::int64_t>((value >> 1U) ^ (0 - (value & 1U)));
}

/// Takes values off the start of some bytes, and throws Malformed where they run out.
struct ByteReader {
  std::string_view rest;

  std::string_view take(std::uint64_t size) {
    if (size > rest.size()) throw Malformed();
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }
  unsigned byte() { return static_cast<unsigned char>(take(1).front()); }
  std::uint64_t varint() {
    return read_varint([this] { return byte(); });
  }
  std::int64_t zigzag() { return from_zigzag(varint()); }
};

}  // namespace firn::files
