#pragma once

#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {

/// Returns the DuckDB type that print_type names.
OwnedType engine_type(const Type& type);

}  // namespace firn::engine::duck
