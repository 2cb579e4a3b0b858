#pragma once

// The catalog's entry for a user.

#include "catalog/object.h"

namespace firn::catalog {

/// A programmatic access token. Its secret is shown once, and never kept.
struct AccessToken {
  std::string name;
  std::string secret_hash;
  /// The role that its sessions are restricted to; zero for none.
  ObjectId role{};
  int days_to_expiry = 15;
  Instant created_on, expires_at;
  std::string created_by, comment;
  bool disabled = false;
  /// For the old secret of a token that was rotated: the name of that token.
  std::string rotated_to;

  FIRN_STORED_MEMBERS(name, secret_hash, role, days_to_expiry, created_on, expires_at, created_by, comment, disabled,
                      rotated_to)
};

struct User : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::User;

  std::vector<Grant> roles;
  std::string login_name;
  std::string password_hash;  ///< This is empty if the user has no password.
  /// The session that last changed the password, which stays connected. It is not stored.
  SessionId password_set_by{};
  std::vector<AccessToken> tokens;
  bool disabled = false;
  bool must_change_password = false;
  bool all_secondary_roles = false;
  /// Other properties, such as DEFAULT_ROLE and EMAIL, by name.
  std::map<std::string, std::string> properties;
  /// Session parameters, by name.
  std::map<std::string, std::string> parameters;

  FIRN_STORED_OBJECT("user", roles, login_name, password_hash, disabled, must_change_password, all_secondary_roles,
                     properties, parameters, tokens)
};

}  // namespace firn::catalog
