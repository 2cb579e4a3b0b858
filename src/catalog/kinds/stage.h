#pragma once

// The catalog's entry for a stage, which is a place for files.

#include "catalog/load_defaults.h"
#include "catalog/object.h"

namespace firn::catalog {

/// How Firn reaches an S3 bucket.
struct BucketAccess {
  /// Who has let Firn contact the host. The enumerators are stored.
  enum class Approval : std::uint8_t { None, Administrator, Integration };

  std::string endpoint;  ///< This is empty for Amazon's own.
  std::string region;    ///< If this is empty, the server is asked.
  /// The CREDENTIALS option, encrypted with storage::SecretKey. It is empty if there are no keys for S3.
  std::string credentials;
  Approval approval = Approval::None;

  FIRN_STORED_MEMBERS(endpoint, region, credentials, approval)
};

struct Stage : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Stage;

  std::string url;  ///< The URL is empty for an internal stage.
  std::string storage_integration;
  /// Whether credentials and an encryption key were given. The key is not stored.
  bool has_credentials = false, has_encryption_key = false;
  bool directory = false;
  bool auto_refresh = false;  ///< Whether the directory table is refreshed without ALTER STAGE ... REFRESH.
  LoadDefaults defaults;
  BucketAccess bucket;

  FIRN_STORED_OBJECT("stage", url, storage_integration, has_credentials, has_encryption_key, directory, defaults,
                     auto_refresh, bucket)
};

}  // namespace firn::catalog
