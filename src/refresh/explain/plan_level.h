#pragma once

#include <cstdint>

namespace firn::refresh {

/// EXPLAIN shows each operator's rule, the indexes and SQL that the runtime needs to carry the rules out, or what the
/// last refresh took.
enum class PlanLevel : std::uint8_t { Logical, Physical, Measured };

}  // namespace firn::refresh
