#include "columns/strings.h"

#include <algorithm>
#include <bit>

#include "columns/capacity.h"

namespace firn {

StringRef StringRef::of(std::string_view bytes) {
  // The two halves are built in registers, since a struct that is written in pieces is slow to read back whole.
  static_assert(std::endian::native == std::endian::little);
  const auto piece = [&](std::size_t from, std::size_t to) {
    std::uint64_t word = 0;
    for (std::size_t i = std::min(to, bytes.size()); i > from; --i)
      word = (word << 8U) | static_cast<unsigned char>(bytes[i - 1]);
    return word;
  };
  const std::array<std::uint64_t, 2> halves{
      static_cast<std::uint32_t>(bytes.size()) | (piece(0, kPrefixBytes) << 32U),
      bytes.size() <= kMostInline ? piece(kPrefixBytes, kMostInline) : std::bit_cast<std::uint64_t>(bytes.data())};
  return std::bit_cast<StringRef>(halves);
}

StringRef StringArena::keep(const StringRef& text) {
  if (text.is_inline()) return text;
  char* place = allocate(text.size);
  text.view().copy(place, text.size);
  return StringRef::of({place, text.size});
}

char* StringArena::allocate(std::size_t size) {
  constexpr std::size_t kFirstBlock = 1024;
  constexpr std::size_t kLargestBlock = std::size_t{1} << 20U;
  if (size > room()) throw OverCapacity();
  // A block that a copy of the arena shares is not written again, since another thread may have that copy.
  if (blocks_.empty() || blocks_.back().use_count() > 1 || blocks_.back()->capacity() - blocks_.back()->size() < size) {
    blocks_.push_back(std::make_shared<Buffer<char>>());
    blocks_.back()->reserve(std::max(size, std::clamp(reserved_bytes_, kFirstBlock, kLargestBlock)));
    reserved_bytes_ += blocks_.back()->capacity();
  }
  Buffer<char>& block = *blocks_.back();
  const std::size_t start = block.size();
  block.resize(start + size);
  used_bytes_ += size;
  return block.data() + start;
}

void StringArena::adopt(StringArena other) {
  blocks_.insert(blocks_.begin(), other.blocks_.begin(), other.blocks_.end());
  reserved_bytes_ += other.reserved_bytes_;
  used_bytes_ += other.used_bytes_;
}

}  // namespace firn
