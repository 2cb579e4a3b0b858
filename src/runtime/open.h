// Opens the engine that a data directory belongs to.
#pragma once

#include "engine/engine.h"

namespace firn::runtime {

/// Throws unless the address is one that could be opened.
void check_address(std::string_view address);
/// Throws if the directory belongs to another engine.
std::unique_ptr<engine::Engine> open_engine(const engine::EngineOptions& options);

}  // namespace firn::runtime
