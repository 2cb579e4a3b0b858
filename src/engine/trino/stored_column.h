// How one field's values lie in Iceberg, whose times stop at the microsecond.
#pragma once

#include "engine/trino/scalar/scalar.h"

namespace firn::engine::trino {

struct StoredColumn {
  std::string name;
  Type type;
  /// Whether a second column holds each time's nanoseconds past the microsecond. It is added when a value needs it.
  bool has_nanoseconds = false;

  [[nodiscard]] std::string nanoseconds_name() const { return name + "_ns"; }
  /// Returns the names of its one or two columns in Iceberg.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Returns the type of the first column. The second is an INTEGER.
  [[nodiscard]] Sql stored_type() const;
  /// Returns the field's value, in the type that print_type gives.
  [[nodiscard]] Sql read() const;
  /// Returns what to put in each of its columns for a value of that type.
  [[nodiscard]] std::vector<Sql> written(FieldId field, const Sql& value) const;
};

}  // namespace firn::engine::trino
