#pragma once

// The catalog's entry for a database.

#include "catalog/object.h"

namespace firn::catalog {

struct Database : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Database;

  bool transient = false;
  int retention_days = 1;
  bool sets_retention = false;
  int max_extension_days = kDefaultExtensionDays;
  bool sets_extension = false;
  std::optional<bool> row_timestamp_default;  ///< If this is unset, the account's applies.

  FIRN_STORED_OBJECT("database", transient, retention_days, sets_retention, max_extension_days, sets_extension,
                     row_timestamp_default)
};

}  // namespace firn::catalog
