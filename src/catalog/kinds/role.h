#pragma once

// The catalog's entry for a role.

#include "catalog/object.h"

namespace firn::catalog {

struct Role : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Role;

  std::vector<Grant> roles;

  FIRN_STORED_OBJECT("role", roles)
};

}  // namespace firn::catalog
