#pragma once

#include <vector>

#include "base/optimizations.h"
#include "columns/capacity.h"
#include "plan/changes.h"

namespace firn::runtime {

enum class Purpose : std::uint8_t {
  /// A refresh builds each index that it misses.
  Refresh,
  /// A query or DML must be self-contained, and is declined whole if any operator is. It asks for an index only after
  /// several misses.
  Statement,
};

/// What one run of a program is for, and may use.
struct Setting {
  Purpose purpose;
  Capacity capacity;
  Optimizations optimizations;
  /// The states for which the program's scans have placeholders, if they have.
  std::vector<plan::TableState> states;
  plan::Measures* measures = nullptr;
};

}  // namespace firn::runtime
