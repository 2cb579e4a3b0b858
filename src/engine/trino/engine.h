// Opens the engine that keeps its tables in an Iceberg catalog on Trino.
#pragma once

#include "engine/engine.h"
#include "engine/trino/address.h"

namespace firn::engine::trino {

/// Where a data directory's tables are.
struct Home {
  Address address;
  std::string schema;
};

/// Makes a schema for a new directory. Throws unless the cluster answers and has this Iceberg catalog.
Home settle_at(const Address& address);
/// Throws unless the schema is at this address too.
Home move_to(const Address& address, const Home& old);
/// Opening needs no answer from the cluster. `local` keeps the records.
std::unique_ptr<Engine> open_cluster(std::unique_ptr<Engine> local, const Home& home, const EngineOptions& options);

}  // namespace firn::engine::trino
