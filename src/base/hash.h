#pragma once

#include <cstdint>
#include <string_view>

namespace firn {

/// Computes FNV-1a. The hash is stored, so it must not vary with the library as std::hash may.
inline std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace firn
