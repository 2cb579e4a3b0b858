#pragma once

// The catalog's entry for a stage, which is a place for files.

#include "catalog/load_defaults.h"
#include "catalog/object.h"

namespace firn::catalog {

struct Stage : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Stage;

  std::string url;  ///< The URL is empty for an internal stage.
  std::string storage_integration;
  /// Whether credentials and an encryption key were given. Neither is stored.
  bool has_credentials = false, has_encryption_key = false;
  bool directory = false;
  bool auto_refresh = false;  ///< Whether the directory table is refreshed without ALTER STAGE ... REFRESH.
  LoadDefaults defaults;

  FIRN_STORED_OBJECT("stage", url, storage_integration, has_credentials, has_encryption_key, directory, defaults,
                     auto_refresh)
};

}  // namespace firn::catalog
