// The embedded engine: Firn's own log and runtime, over DuckDB as its column store.
#pragma once

#include "engine/engine.h"

namespace firn::runtime {

struct Embedded {
  std::unique_ptr<engine::Engine> engine;
  /// Whether nothing was ever stored in the directory.
  bool is_blank = false;
};

Embedded open_embedded(const engine::EngineOptions& options);

}  // namespace firn::runtime
