// The catalog's entry for a secret.
#pragma once

#include <map>

#include "catalog/object.h"

namespace firn::catalog {

struct Secret : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Secret;

  std::string type;
  /// The password, string, token or key, as storage/secret_key.h encrypts it. It is empty if there is none.
  std::string ciphertext;
  /// The properties that may be shown, such as USERNAME, by name.
  std::map<std::string, std::string> properties;

  FIRN_STORED_OBJECT("secret", type, ciphertext, properties)
};

}  // namespace firn::catalog
