// The catalog's entry for an alert.
#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct Alert : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Alert;

  FIRN_STORED_OBJECT("alert")
};

}  // namespace firn::catalog
