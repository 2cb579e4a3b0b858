#pragma once

#include "catalog/load_defaults.h"

namespace firn::catalog {

/// What a plain table has besides what every Relation has.
struct Table {
  LoadDefaults load_defaults;
  /// The source that made the table, or zero. catalog/sources.h tells whether it still fills it.
  ObjectId source{};
};

}  // namespace firn::catalog
