#pragma once

#include "catalog/object.h"

namespace firn::catalog {

/// There is one. It holds the privileges that are on no object, such as CREATE DATABASE.
struct Account : Object {
  /// Whether a server must check logins. While it is empty, that is so if any user has a credential.
  std::optional<bool> requires_login;
  /// The login that last closed the server, whose session carries on. It is not stored.
  SessionId closed_by{};

  FIRN_STORED_OBJECT("account", requires_login)
};

}  // namespace firn::catalog
