#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace firn {

using Int128 = __int128;

/// One cell. Its Type, kept beside it, says how to read it:
///
///   NULL                      std::monostate
///   BOOLEAN, FLOAT            bool, double
///   NUMBER                    Int128: the digits, without the point
///   DATE                      Int128: days since 1970-01-01
///   TIME                      Int128: nanoseconds since midnight
///   TIMESTAMP_NTZ, _LTZ       Int128: nanoseconds since 1970-01-01 (UTC for LTZ)
///   TIMESTAMP_TZ              Int128: UTC nanoseconds * 4096 + offset in minutes + 1440
///   VARCHAR, BINARY           std::string: UTF-8, or the bytes
///   VARIANT, OBJECT, ARRAY    std::string: canonical JSON (types/json.h), so equal values have equal text
using Value = std::variant<std::monostate, bool, Int128, double, std::string>;
using Row = std::vector<Value>;

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }
/// Reads a count or an id: a value that is known not to be NULL, and to fit 64 bits.
inline std::int64_t as_int64(const Value& value) { return static_cast<std::int64_t>(std::get<Int128>(value)); }

}  // namespace firn
