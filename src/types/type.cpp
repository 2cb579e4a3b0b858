#include "types/type.h"

#include <fmt/core.h>

#include "types/structure.h"

namespace firn {

std::string to_string(const Type& type) {
  if (type.structure) return type.structure->text();
  switch (type.kind) {
    case TypeKind::Null:
      return "NULL";
    case TypeKind::Boolean:
      return "BOOLEAN";
    case TypeKind::Number:
      return fmt::format("NUMBER({},{})", type.precision, type.scale);
    case TypeKind::Float:
      return "FLOAT";
    case TypeKind::Varchar:
      return fmt::format("VARCHAR({})", type.length);
    case TypeKind::Binary:
      return fmt::format("BINARY({})", type.length);
    case TypeKind::Date:
      return "DATE";
    case TypeKind::Time:
      return fmt::format("TIME({})", type.scale);
    case TypeKind::TimestampNtz:
      return fmt::format("TIMESTAMP_NTZ({})", type.scale);
    case TypeKind::TimestampLtz:
      return fmt::format("TIMESTAMP_LTZ({})", type.scale);
    case TypeKind::TimestampTz:
      return fmt::format("TIMESTAMP_TZ({})", type.scale);
    case TypeKind::Variant:
      return "VARIANT";
    case TypeKind::Object:
      return "OBJECT";
    case TypeKind::Array:
      return "ARRAY";
  }
  return "";
}

}  // namespace firn
