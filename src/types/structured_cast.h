#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "types/convert.h"

// The meaning of a CAST to a structured type.
namespace firn {

/// Whether CAST is allowed to `to`, which is structured. Single values may still fail.
bool casts_to_structured(const Type& from, const Type& to, FieldMatch match);

/// Converts each part of a semi-structured or structured value. Returns nothing for JSON null, and throws if the value
/// does not fit the type.
std::optional<std::string> cast_to_structured(std::string_view json, const Conversion& conversion, FieldMatch match);

}  // namespace firn
