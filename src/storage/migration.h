#pragma once

// Upgrades a data directory from an older format.

#include <functional>
#include <vector>

#include "engine/engine.h"
#include "storage/directory.h"

namespace firn::storage {

/// A Migration takes a directory from one format version to the next. The records that it returns are committed
/// together with its engine transaction.
using Migration = std::function<std::vector<engine::Record>(engine::Engine&, engine::Transaction&)>;

/// Returns the migrations in order. The first leads from version 1 to 2, and the last to kFormatVersion.
std::vector<Migration> migrations();

/// Runs the steps that the directory still needs, each in a commit of its own. After a crash it goes on where it was.
void migrate(Directory& directory, engine::Engine& engine, const std::vector<Migration>& steps);

}  // namespace firn::storage
