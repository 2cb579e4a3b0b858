// Streams a DuckDB query's rows into a column batch.
#pragma once

#include <string>

#include "engine/duckdb/connection.h"

namespace firn::engine::duck {

/// Does what Transaction::stream does, for a printed query. Throws Failure.
void stream_rows(const Connection& connection, const std::string& sql, const plan::Columns& columns, ColumnBatch& batch,
                 const BatchSink& sink);

}  // namespace firn::engine::duck
