// A result's rows in Arrow, the binary encoding of the driver protocol.
#pragma once

#include <string>

#include "columns/column_batch.h"
#include "execution/result.h"

namespace firn::server {

/// Returns some of a result's rows as an Arrow IPC stream, in the layouts that Snowflake's drivers read.
std::string rows_arrow(const execution::Result& result, const ColumnBatch& batch);

}  // namespace firn::server
