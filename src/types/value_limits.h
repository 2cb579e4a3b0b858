// The limits on one value. docs/limits.md states them.
#pragma once

#include <fmt/core.h>

#include "base/error.h"
#include "types/value.h"

namespace firn {

inline constexpr int kDeepestJson = 1000;

/// Throws if a text or a document of this size is over the limit. Call it before building one.
inline void require_room(Int128 bytes) {
  constexpr int kMostBytes = 128 << 20;
  if (bytes > kMostBytes)
    throw Error(errc::kTooLong, fmt::format("String is too long: the most is {} bytes", kMostBytes));
}

}  // namespace firn
