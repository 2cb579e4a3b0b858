#pragma once

#include "base/clock.h"
#include "types/value.h"

namespace firn {

/// These turn an instant into the value of a TIMESTAMP_LTZ, and back. The way back drops what is finer than a
/// microsecond.
inline Int128 timestamp_value(Instant time) { return Int128{time.time_since_epoch().count()} * 1000; }

inline Instant instant_at(Int128 timestamp) {
  return Instant(Duration(static_cast<std::int64_t>((timestamp / 1000) - (timestamp % 1000 < 0 ? 1 : 0))));
}

}  // namespace firn
