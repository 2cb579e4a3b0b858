#pragma once

#include "base/error.h"

// The codes of statements that parse and make no sense.
namespace firn::bind {

inline constexpr ErrorCode kNotGrouped{979, "42601"};
inline constexpr ErrorCode kWrongArguments{939, "22023"};
inline constexpr ErrorCode kNotConstant{1015, "22023"};
inline constexpr ErrorCode kColumnCount{1789, "42601"};
inline constexpr ErrorCode kInsertArity{2020, "21S01"};
inline constexpr ErrorCode kMissingColumnName{2022, "42601"};
inline constexpr ErrorCode kBadOrderBy{2024, "42601"};
inline constexpr ErrorCode kDuplicateColumn{2025, "42S21"};
inline constexpr ErrorCode kBadColumnList{2026, "42601"};
inline constexpr ErrorCode kDuplicateAlias{2027, "42601"};
inline constexpr ErrorCode kAmbiguousColumn{2028, "42601"};
inline constexpr ErrorCode kMisplaced{2035, "42601"};
inline constexpr ErrorCode kBadWindow{2061, "42601"};
inline constexpr ErrorCode kUnknownFunction{2140, "42601"};
inline constexpr ErrorCode kWrongKind{2203, "42601"};
inline constexpr ErrorCode kNoCurrentDatabase{90105, "22000"};
inline constexpr ErrorCode kNoCurrentSchema{90106, "22000"};

}  // namespace firn::bind
