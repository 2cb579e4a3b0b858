// The implementation of engine::Transaction on Trino.
#pragma once

#include "engine/trino/shared_state.h"

namespace firn::engine::trino {

std::unique_ptr<Transaction> begin_transaction(SharedState& shared, const Watch& watch, const Retry& previous);

}  // namespace firn::engine::trino
