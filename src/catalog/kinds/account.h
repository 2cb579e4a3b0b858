#pragma once

#include "catalog/object.h"

namespace firn::catalog {

/// A catalog has one Account. It holds the privileges that are on no object, such as CREATE DATABASE.
struct Account : Object {
  /// Whether a server must check logins. If this is unset, it must as soon as any user has a credential.
  std::optional<bool> requires_login;
  /// The session that last made logins required, which stays connected. It is not stored.
  SessionId closed_by{};
  bool row_timestamp_default = false;
  ObjectId resource_monitor{};  ///< If no monitor has this id, the account has none.

  FIRN_STORED_OBJECT("account", requires_login, row_timestamp_default, resource_monitor)
};

}  // namespace firn::catalog
