// SELECT from a stage.
#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"

namespace firn::ingest {

bind::FileRows query_stage(const execution::SessionState& state, storage::Statement& statement,
                           const bind::Names& names, const sql::StageTable& table);

}  // namespace firn::ingest
