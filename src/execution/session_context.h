#pragma once

#include "execution/login.h"

namespace firn::execution {

/// What is in use. An empty name is none.
struct SessionContext {
  std::string database, schema, warehouse, role;
  /// Who has logged in. Empty for whoever can read the data directory, who may use any role. A new session takes it
  /// from `login`, unless that is Local.
  std::string user;
  Login login;
};

}  // namespace firn::execution
