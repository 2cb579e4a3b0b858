// Copies the tables of the embedded engine to a cluster.
#pragma once

#include "engine/trino/engine.h"

namespace firn::engine::trino {

/// Copies every row version of the tables, with its id and stamps, to a new schema, and checks the copies. It stores
/// the inventory together with the records that `finish` gives, so until then the directory is as it was.
void import_tables(Engine& local, const Address& address, const std::map<StorageId, Layout>& tables,
                   const EngineOptions& options, const std::function<std::vector<Record>(const Home&)>& finish,
                   const Watch& watch);

}  // namespace firn::engine::trino
