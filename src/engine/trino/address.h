#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "engine/trino/session_properties.h"

namespace firn::engine::trino {

/// `trino://[USER@]HOST:PORT/CATALOG[?NAME=VALUE&...]`. It never holds a secret, so it may be shown and stored.
struct Address {
  std::string text;
  std::string user = "firn";
  std::string host, port, catalog;
  bool tls = false;
  /// Where the schema's files go. An empty location leaves that to the catalog.
  std::string location;
  /// Where Firn itself finds the bucket of `location`. With either of these, loads go to the lake as files.
  std::string s3_endpoint, s3_region;
  /// The name for a new schema. If it is empty, Firn makes one up.
  std::string schema;
  /// How long a coordinator may be silent.
  Duration patience = std::chrono::seconds(30);
  /// How many writes a table takes before its files are merged.
  std::int64_t compact_after = 32;
  /// How long a running query may need a table's earlier files.
  Duration keep_snapshots = std::chrono::hours(1);
  /// All copies of the address share these, so that what one statement finds the cluster to lack is left out of the
  /// rest.
  std::shared_ptr<SessionProperties> properties = std::make_shared<SessionProperties>();

  /// Throws unless the URL is well formed. The error does not quote it, since it could hold a secret.
  static Address parse(std::string_view url);
  [[nodiscard]] bool takes_files() const { return !s3_endpoint.empty() || !s3_region.empty(); }
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] bool same_place(const Address& other) const {
    return host == other.host && port == other.port && catalog == other.catalog;
  }
};

}  // namespace firn::engine::trino
