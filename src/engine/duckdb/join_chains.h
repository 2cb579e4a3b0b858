// DuckDB's time to order joins grows with the cube of their number, or faster. So a long chain of joins is planned in
// pieces, each of which DuckDB orders by itself.

#pragma once

#include <map>

#include "plan/plan.h"

namespace firn::engine::duck {

class JoinChains {
 public:
  /// Returns whether this join is the last of a piece. The joins of a chain must be asked about from the top down.
  bool ends_piece(const plan::PlanRef& join);

 private:
  std::map<plan::PlanRef, bool> ends_piece_;
};

}  // namespace firn::engine::duck
