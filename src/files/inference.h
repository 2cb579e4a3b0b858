// The types of the values in files.
#pragma once

#include <string>
#include <string_view>

#include "types/type.h"

namespace firn::files {

/// A column of a file that states its own schema.
struct DeclaredColumn {
  std::string name;
  Type type;
};

/// Returns the narrowest type that holds both, or else text. Two NUMBERs give a NUMBER, even if it lacks room for one
/// of their values: that value is then an error, whereas a FLOAT would change it.
Type wider_type(const Type& a, const Type& b);

/// Returns the canonical JSON of a decimal as Parquet and Avro store it, in two's complement with the high byte first.
/// A decimal that no NUMBER holds gives a string of its exact digits. Throws if it has hundreds of digits.
std::string exact_decimal(std::string_view bytes, int scale);

}  // namespace firn::files
