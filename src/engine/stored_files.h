#pragma once

#include <filesystem>

namespace firn::engine {

/// Throws, naming the file, if the engine's main file is missing or empty, which opening the engine would take to mean
/// a new database. Call it only for a data directory that is known to have had commits.
void require_stored_files(const std::filesystem::path& directory);

}  // namespace firn::engine
