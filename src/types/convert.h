#pragma once

#include <optional>
#include <string_view>

#include "base/error.h"
#include "types/time_text.h"
#include "types/type.h"
#include "types/value.h"

// The meaning of CAST. The binder uses it for literals and the engine for columns, so the two cannot disagree.
namespace firn {

struct Conversion {
  Type from, to;
  std::string_view time_zone = "UTC";
};

/// Whether CAST is allowed between these kinds.
bool is_convertible(TypeKind from, TypeKind to);
/// Whether the result depends on the time zone.
bool depends_on_time_zone(TypeKind from, TypeKind to);

/// Returns nothing if this value does not convert.
std::optional<Value> convert(const Value& value, const Conversion& conversion);
/// Returns the error for a value that `convert` gave nothing for.
Error conversion_error(const Value& value, const Conversion& conversion);

/// Returns what a clock shows for a DATE, TIME or timestamp. `time_zone` matters to TIMESTAMP_LTZ alone.
WallTime wall_time(Int128 value, TypeKind kind, std::string_view time_zone);
/// Returns the time as a DATE, TIME or timestamp. A time without an offset is read in `time_zone`; only LTZ and TZ
/// apply an offset.
Int128 temporal_value(const WallTime& time, const Type& type, std::string_view time_zone);

/// Returns "Number out of representable range", for a result that `type` cannot hold. `value` may be empty.
Error number_out_of_range(const Type& type, std::string_view value = {});

}  // namespace firn
