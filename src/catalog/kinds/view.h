#pragma once

#include "catalog/definition.h"

namespace firn::catalog {

/// What a view has besides what every Relation has.
struct View {
  Definition definition;
  bool secure = false;
  /// A materialized view binds as any other. refresh/materialized_views.h says when a query reads stored rows instead.
  bool materialized = false;
  bool suspended = false;
};

}  // namespace firn::catalog
