// Opens the engine that runs on embedded DuckDB.
#pragma once

#include "engine/engine.h"

namespace firn::engine::duck {

struct Embedded {
  std::unique_ptr<Engine> engine;
  /// Whether nothing was ever stored in the database.
  bool is_blank = false;
};

Embedded open_embedded(const EngineOptions& options);

}  // namespace firn::engine::duck
