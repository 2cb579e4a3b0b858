#include "engine/duckdb/engine_type.h"

namespace firn::engine::duck {

OwnedType engine_type(const Type& type) {
  switch (type.kind) {
    case TypeKind::Null:
    case TypeKind::Boolean:
      return plain_type(DUCKDB_TYPE_BOOLEAN);
    case TypeKind::Number: {
      const int narrow_digits = Type::counter().precision;
      if (type.precision <= narrow_digits && type.scale == 0) return plain_type(DUCKDB_TYPE_BIGINT);
      return OwnedType(
          duckdb_create_decimal_type(type.precision <= narrow_digits ? narrow_digits : kMaxPrecision, type.scale));
    }
    case TypeKind::Float:
      return plain_type(DUCKDB_TYPE_DOUBLE);
    case TypeKind::Binary:
      return plain_type(DUCKDB_TYPE_BLOB);
    case TypeKind::Date:
      return plain_type(DUCKDB_TYPE_DATE);
    case TypeKind::Time:
    case TypeKind::TimestampNtz:
    case TypeKind::TimestampLtz:
      return fine_time_type();
    case TypeKind::TimestampTz:
      return plain_type(DUCKDB_TYPE_HUGEINT);
    default:
      return plain_type(DUCKDB_TYPE_VARCHAR);
  }
}

}  // namespace firn::engine::duck
