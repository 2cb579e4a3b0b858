// The Python connector writes a date as a count of milliseconds since 1970, and a time or a timestamp as a count of
// nanoseconds. It does so even where it declares no type: in a stage, and in an array that has a NULL or mixes types.
// A cast of such a text would guess the unit from its size, and so turn 9999-12-31 into 1978-01-11.
#pragma once

#include "execution/binds/values.h"

namespace firn::execution {

/// Whether the array has no type but text, and has whole numbers that the connector could have written for times.
bool may_be_time_counts(const BindArray& array);

/// Returns a decoder that reads such an array in the connector's units, given that the statement converts it to
/// `target`. Returns nothing if the values were text in the client too. Throws, naming the variable `key`, if they
/// could mean two different times.
std::optional<ArrayDecoder> time_count_decoder(const BindArray& array, TypeKind target, std::string_view key);

}  // namespace firn::execution
