#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct Schema : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Schema;

  bool transient = false;
  int retention_days = 1;
  bool sets_retention = false;  ///< Otherwise it follows its container's.
  int max_extension_days = kDefaultExtensionDays;
  bool sets_extension = false;  ///< Otherwise it follows its container's.
  /// Whether its owner, and not that of an object in it, grants on the object.
  bool managed = false;

  FIRN_STORED_OBJECT("schema", transient, retention_days, sets_retention, max_extension_days, sets_extension, managed)
};

}  // namespace firn::catalog
