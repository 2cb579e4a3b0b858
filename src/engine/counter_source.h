// How an engine draws numbers from sequences and AUTOINCREMENT fields.
#pragma once

#include <cstdint>
#include <functional>

#include "base/ids.h"

namespace firn::engine {

/// A request for the next `count` numbers of a sequence, or of a table's AUTOINCREMENT field.
struct CounterDraw {
  ObjectId owner{};
  FieldId field{};
  std::int64_t start = 1;
  std::int64_t step = 1;
  std::int64_t count = 1;
};

/// Function::NextValue draws from a counter source, on any thread. It returns the first of the numbers.
using CounterSource = std::function<std::int64_t(const CounterDraw&)>;

}  // namespace firn::engine
