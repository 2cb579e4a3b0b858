#include "columns/strings.h"

#include <algorithm>

namespace firn {

StringRef StringRef::of(std::string_view bytes) {
  StringRef text{static_cast<std::uint32_t>(bytes.size()), {}};
  bytes.copy(text.bytes.data(), text.is_inline() ? kMostInline : kPrefixBytes);
  const char* address = bytes.data();
  if (!text.is_inline()) std::memcpy(&text.bytes[kPrefixBytes], static_cast<const void*>(&address), sizeof address);
  return text;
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

}  // namespace firn
