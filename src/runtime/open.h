// Opens the engine that a data directory belongs to.
#pragma once

#include "engine/engine.h"

namespace firn::runtime {

/// Throws unless the address is one that could be opened.
void check_address(std::string_view address);
/// Throws if the directory belongs to another engine.
std::unique_ptr<engine::Engine> open_engine(const engine::EngineOptions& options);

/// Throws an error that names any part of the plan which a cluster could not run.
void check_for_cluster(engine::Engine& embedded, const plan::PlanRef& plan);
/// Copies the tables to the cluster at `options.address`, and then makes that the directory's engine from its next
/// opening on, together with storing `records`. Nothing else may use the embedded engine meanwhile, or afterwards.
void move_to_cluster(engine::Engine& embedded, const engine::EngineOptions& options,
                     const std::map<StorageId, engine::Layout>& tables, const std::vector<engine::Record>& records,
                     const Watch& watch);

}  // namespace firn::runtime
