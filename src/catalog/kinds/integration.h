#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct Integration : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Integration;

  bool enabled = true;
  /// The URLs that its stages may and may not reach below.
  std::vector<std::string> allowed, blocked;
  /// STORAGE_PROVIDER and the like, by name.
  std::map<std::string, std::string> properties;

  FIRN_STORED_OBJECT("integration", enabled, allowed, blocked, properties)
};

}  // namespace firn::catalog
