// What changes in a session while a procedure, a block or a dynamic statement runs.
#pragma once

#include "base/scoped.h"
#include "execution/statement_context.h"

namespace firn::script {

/// The most procedures, blocks and dynamic statements that may run one within another.
inline constexpr int kMostDepth = 32;

/// Counts one more level until the result is destroyed. Throws past the limit.
Scoped<int> one_deeper(execution::SessionState& state);

/// Runs a procedure's body or a block. It takes part in an open transaction, and must end any that it begins.
execution::Result in_own_scope(execution::SessionState& state, const std::function<execution::Result()>& body);

/// Returns the session in which a procedure with owner's rights runs. It shares the caller's transaction, warehouse and
/// parameters, and has none of the caller's roles, variables or results.
execution::SessionState as_owner_of(const execution::SessionState& caller, const catalog::Catalog& catalog,
                                    const catalog::Procedure& procedure);

}  // namespace firn::script
