// How values travel to a worker and back, as JSON.
//
//   To a worker                     a whole NUMBER, a finite FLOAT and a BOOLEAN as themselves
//     DATE                          days since 1970
//     TIME, TIMESTAMP_NTZ           microseconds
//     TIMESTAMP_LTZ, _TZ            [microseconds in UTC, offset in minutes]
//     any other                     a string: BINARY in hex, and a VARIANT as its JSON
//   From a worker                   anything whose text casts to the type; for a VARIANT, a string of its JSON
#pragma once

#include <string>

#include "types/type.h"
#include "types/value.h"

namespace firn::workers {

void append_value(std::string& out, const Value& value, const Type& type);
/// `cell` is canonical JSON. Throws if it does not convert.
Value value_from(std::string_view cell, const Type& type, std::string_view time_zone);

}  // namespace firn::workers
