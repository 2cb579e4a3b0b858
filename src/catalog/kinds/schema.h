#pragma once

// The catalog's entry for a schema.

#include "catalog/object.h"

namespace firn::catalog {

struct Schema : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Schema;

  bool transient = false;
  int retention_days = 1;
  bool sets_retention = false;  ///< If false, the retention follows that of the database.
  int max_extension_days = kDefaultExtensionDays;
  bool sets_extension = false;  ///< If false, the extension follows that of the database.
  /// With managed access, the schema's owner grants privileges on its objects, and their own owners do not.
  bool managed = false;
  std::optional<bool> row_timestamp_default;  ///< If this is unset, the database's applies.

  FIRN_STORED_OBJECT("schema", transient, retention_days, sets_retention, max_extension_days, sets_extension, managed,
                     row_timestamp_default)
};

}  // namespace firn::catalog
