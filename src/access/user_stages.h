// User stages, which statements name as `@~`.
#pragma once

#include "execution/session_state.h"

namespace firn::access {

/// Returns the object whose staged files `@~` means in this session.
ObjectId owner_of_user_stage(const execution::SessionState& state, const catalog::Catalog& catalog);
/// Hands each user the stage that Firn 0.1 kept under that user's name.
void adopt_user_stages(storage::Store& store);

}  // namespace firn::access
