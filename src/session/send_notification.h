// The procedures that send notifications. They are no functions, since a query may be bound more than once.
#pragma once

#include "execution/statement_context.h"

namespace firn::session {

/// Whether the call is of SYSTEM$SEND_SNOWFLAKE_NOTIFICATION or SYSTEM$SEND_EMAIL.
bool sends_notification(const sql::CallProcedure& statement);
/// Queues the notifications, without waiting for them. If any of them is refused, it queues none.
execution::Result send_notification(const execution::StatementContext& ctx, const sql::Call& call);

}  // namespace firn::session
