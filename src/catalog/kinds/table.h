#pragma once

#include "catalog/load_defaults.h"

namespace firn::catalog {

/// What a plain table has besides what every Relation has.
struct Table {
  LoadDefaults load_defaults;
  /// The source that fills the table, or zero. No statement may write to such a table.
  ObjectId source{};
};

}  // namespace firn::catalog
