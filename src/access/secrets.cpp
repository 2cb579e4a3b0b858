#include "access/secrets.h"

namespace firn::access {

Credential read_secret(storage::Store& store, const bind::Names& names, const sql::Name& name) {
  const auto& secret = names.object<catalog::Secret>(name);
  names.access().require(secret, "READ");
  const auto username = secret.properties.find("USERNAME");
  return {secret.type, username != secret.properties.end() ? username->second : "",
          secret.ciphertext.empty() ? "" : store.secret_key().decrypt(secret.ciphertext)};
}

}  // namespace firn::access
