// Lists a plan's operators for EXPLAIN, under Snowflake's names.
#pragma once

#include "bind/names.h"
#include "plan/plan.h"
#include "storage/store.h"

namespace firn::execution {

struct OutlineRow {
  /// The positions of the operators that read this one. A common table expression may have several.
  std::vector<std::size_t> parents;
  std::string operation;
  std::string object;
  std::vector<std::string> expressions;
  std::optional<std::int64_t> bytes;
};
/// Each operator comes after the first that reads it.
using Outline = std::vector<OutlineRow>;

/// Returns `top` and the operators of `rows` below it. The bodies of secure objects are inlined in a plan, so an
/// outline that `is_redacted` has no expression, no subquery and nothing behind a barrier.
Outline outline_of(storage::Store& store, const bind::Names& names, OutlineRow top, const plan::PlanRef& rows,
                   bool is_redacted);

}  // namespace firn::execution
