#pragma once

// The catalog's entry for a storage integration.

#include "catalog/object.h"

namespace firn::catalog {

struct Integration : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Integration;

  bool enabled = true;
  /// The URL prefixes that its stages may and may not use.
  std::vector<std::string> allowed, blocked;
  /// Other properties, such as STORAGE_PROVIDER, by name.
  std::map<std::string, std::string> properties;

  FIRN_STORED_OBJECT("integration", enabled, allowed, blocked, properties)
};

}  // namespace firn::catalog
