// The catalog's entry for a pipe.
#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct Pipe : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Pipe;

  FIRN_STORED_OBJECT("pipe")
};

}  // namespace firn::catalog
