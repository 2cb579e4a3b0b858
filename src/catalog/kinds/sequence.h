#pragma once

// The catalog's entry for a sequence. Its counter is in storage/sequences.h.

#include "catalog/field.h"

namespace firn::catalog {

struct Sequence : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Sequence;

  Numbering numbering;

  FIRN_STORED_OBJECT("sequence", numbering)
};

}  // namespace firn::catalog
