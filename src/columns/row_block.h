#pragma once

#include <vector>

#include "columns/column_vector.h"

namespace firn {

/// Rows in immutable columns, which copies share. It does not own long strings.
struct RowBlock {
  std::size_t rows = 0;
  std::vector<ColumnVectorRef> columns;
};

}  // namespace firn
