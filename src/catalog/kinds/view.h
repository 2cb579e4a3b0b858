#pragma once

#include "catalog/definition.h"

namespace firn::catalog {

/// What a view has besides what every Relation has.
struct View {
  Definition definition;
  bool secure = false;
};

}  // namespace firn::catalog
