// The histories of alerts and notifications. The table functions must not outlive `state`.
#pragma once

#include "bind/environment.h"
#include "introspection/views/built_in_view.h"

namespace firn::introspection {

bind::TableFunction alert_history_function(const execution::SessionState& state);
bind::TableFunction notification_history_function(const execution::SessionState& state);

/// Fills the view ALERT_HISTORY, which has the runs that have ended.
void list_alert_runs(const Subject& subject, execution::Listing& rows);

}  // namespace firn::introspection
