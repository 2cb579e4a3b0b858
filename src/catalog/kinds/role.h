#pragma once

// The catalog's entries for account roles and database roles.

#include "catalog/object.h"

namespace firn::catalog {

struct Role : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Role;

  std::vector<Grant> roles;

  FIRN_STORED_OBJECT("role", roles)
};

/// A role whose privileges are all within its parent, a database. No session uses one directly.
struct DatabaseRole : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::DatabaseRole;

  std::vector<Grant> roles;

  FIRN_STORED_OBJECT("database_role", roles)
};

}  // namespace firn::catalog
