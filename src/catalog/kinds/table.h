#pragma once

#include "catalog/load_defaults.h"

namespace firn::catalog {

/// What a plain table has besides what every Relation has.
struct Table {
  LoadDefaults load_defaults;
};

}  // namespace firn::catalog
