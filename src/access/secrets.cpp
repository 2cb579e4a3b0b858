#include "access/secrets.h"

namespace firn::access {

Credential read_secret(storage::Store& store, const bind::Names& names, const sql::Name& name) {
  return read_secret(store, names.access(), names.object<catalog::Secret>(name));
}

Credential read_secret(storage::Store& store, const catalog::Access& access, const catalog::Secret& secret) {
  access.require(secret, "READ");
  const auto username = secret.properties.find("USERNAME");
  return {secret.type, username != secret.properties.end() ? username->second : "",
          secret.ciphertext.empty() ? "" : store.secret_key().decrypt(secret.ciphertext)};
}

}  // namespace firn::access
