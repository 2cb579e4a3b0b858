#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace firn {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void put_checked(std::string& out, std::string_view bytes) {
  ByteWriter writer(out);
  writer.put(hash_bytes(bytes));
  writer.put_text(bytes);
}

std::optional<std::string_view> take_checked(std::string_view& rest) {
  constexpr std::size_t kHeader = 2 * sizeof(std::uint64_t);
  if (rest.size() < kHeader) return std::nullopt;
  ByteReader reader(rest);
  const auto checksum = reader.get<std::uint64_t>();
  const auto size = reader.get<std::uint64_t>();
  if (size > rest.size() - kHeader) return std::nullopt;
  const std::string_view bytes = reader.take(size);
  if (hash_bytes(bytes) != checksum) return std::nullopt;
  rest.remove_prefix(kHeader + size);
  return bytes;
}

}  // namespace firn
