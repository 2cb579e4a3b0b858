#pragma once

#include <cstdint>

namespace firn::refresh {

/// EXPLAIN shows either each operator's rule, or the indexes and SQL that the runtime needs to carry the rules out.
enum class PlanLevel : std::uint8_t { Logical, Physical };

}  // namespace firn::refresh
