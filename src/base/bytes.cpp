#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <functional>

namespace firn {
namespace {

/// Checked bytes come after their checksum and their size.
constexpr std::size_t kHeader = 2 * sizeof(std::uint64_t);

}  // namespace

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void put_checked(std::string& out, std::string_view bytes) {
  put_checked(out, [&](ByteWriter& /*writer*/) { out += bytes; });
}

void put_checked(std::string& out, const std::function<void(ByteWriter&)>& write) {
  ByteWriter writer(out);
  writer.extend(kHeader);
  const std::size_t start = out.size();
  write(writer);
  const std::array<std::uint64_t, 2> header{hash_bytes(std::string_view(out).substr(start)), out.size() - start};
  std::memcpy(&out[start - kHeader], header.data(), kHeader);
}

std::optional<std::string_view> take_checked(std::string_view& rest) {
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
