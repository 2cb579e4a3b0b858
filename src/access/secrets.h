// Reading a secret, for the parts of Firn that log in elsewhere. No statement returns a value.
#pragma once

#include "bind/names.h"
#include "storage/store.h"

namespace firn::access {

struct Credential {
  /// The secret's TYPE, such as PASSWORD or GENERIC_STRING.
  std::string type;
  std::string username;
  /// The password, string, refresh token or key. It must reach no result, error or log.
  std::string value;
};

/// Decrypts a secret. Throws unless the roles have READ on it.
Credential read_secret(storage::Store& store, const bind::Names& names, const sql::Name& name);
Credential read_secret(storage::Store& store, const catalog::Access& access, const catalog::Secret& secret);

}  // namespace firn::access
