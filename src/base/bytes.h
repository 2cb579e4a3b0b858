#pragma once

// Writes and reads the binary forms that Firn stores. Numbers are little-endian, as on every machine that Firn runs on.

#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/error.h"

namespace firn {

static_assert(std::endian::native == std::endian::little);

/// The hash is the same in every release, so it may be stored.
std::uint64_t hash_bytes(std::string_view bytes);

template <class T>
  requires std::is_trivially_copyable_v<T>
T load(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

class ByteWriter {
 public:
  explicit ByteWriter(std::string& out) : out_(out) {}

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void put(const T& value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  /// Writes the size, and then the bytes.
  void put_text(std::string_view text) {
    put(std::uint64_t{text.size()});
    out_ += text;
  }
  /// Returns room for `size` more bytes, which is valid until the next call.
  char* extend(std::size_t size) {
    out_.resize(out_.size() + size);
    return out_.data() + out_.size() - size;
  }

 private:
  std::string& out_;
};

/// Reads what a ByteWriter wrote. The bytes must have passed a checksum, so one that runs out is a fault of Firn's.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }
  [[nodiscard]] std::size_t left() const { return rest_.size(); }
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw internal_error("Stored bytes end early.");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <class T>
  T get() {
    return load<T>(take(sizeof(T)).data());
  }
  std::string_view get_text() { return take(get<std::uint64_t>()); }

 private:
  std::string_view rest_;
};

/// Appends the bytes to `out`, after their size and checksum.
void put_checked(std::string& out, std::string_view bytes);
/// Does the same with the bytes that `write` puts.
void put_checked(std::string& out, const std::function<void(ByteWriter&)>& write);
/// Takes what `put_checked` wrote off the front of `rest`. Returns nothing, and takes nothing, if it is cut or damaged.
std::optional<std::string_view> take_checked(std::string_view& rest);

}  // namespace firn
