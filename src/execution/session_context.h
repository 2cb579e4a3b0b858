#pragma once

#include "execution/login.h"

namespace firn::execution {

/// The database, schema, warehouse and role that a session is using. An empty name means none.
struct SessionContext {
  std::string database, schema, warehouse, role;
  /// The user who has logged in. It is empty for a local command, which may use any role. A new session takes it from
  /// `login`, unless that is Local.
  std::string user;
  Login login;
};

}  // namespace firn::execution
