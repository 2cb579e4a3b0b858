// Opens the column store that runs on embedded DuckDB.
#pragma once

#include "engine/column_store.h"

namespace firn::engine::duck {

/// Throws, and writes nothing, if a file is not whole or the store lacks the commit numbered `needed_commit`.
std::unique_ptr<ColumnStore> open_column_store(const EngineOptions& options, std::int64_t needed_commit);

}  // namespace firn::engine::duck
