#pragma once

// Makes the results of order-dependent operators deterministic.

#include "plan/plan.h"

namespace firn::delta {

/// What to do about a LIMIT without ORDER BY.
enum class BareLimit : std::uint8_t {
  AnyRows,   ///< Leave it, so that it can stop early.
  SameRows,  ///< Make it take the same rows every time, as a dynamic table must.
};

/// Ends each order that decides a result (ROW_NUMBER, LAG, a ROWS frame, LISTAGG, LIMIT) with the rows' identity, so
/// that the plan has one answer. A refresh, `verify` and a plain SELECT then all agree.
plan::PlanRef break_ties(const plan::PlanRef& plan, BareLimit bare_limit = BareLimit::AnyRows);

}  // namespace firn::delta
