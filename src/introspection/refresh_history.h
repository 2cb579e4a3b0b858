#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bind/environment.h"
#include "execution/session_state.h"

// DYNAMIC_TABLE_REFRESH_HISTORY, as a table function and as a view.
namespace firn::introspection {

/// Returns the table function, which must not outlive `state`.
bind::TableFunction refresh_history_function(const execution::SessionState& state);
/// These return the columns and the rows of the view in SNOWFLAKE.ACCOUNT_USAGE.
std::string refresh_view_columns();
bind::Table all_refreshes(const execution::SessionState& state);

/// Replaces the message of each refresh by what the session's roles may see of it.
void withhold_messages(const execution::SessionState& state, std::span<refresh::RefreshRecord> records);
/// Returns the refreshes that pass the filter, with the messages that the session's roles may see.
std::vector<refresh::RefreshRecord> refreshes_for(const execution::SessionState& state,
                                                  const refresh::HistoryFilter& filter);
/// Returns the STATE_CODE of a refresh, or nothing if the refresh has not ended.
std::optional<std::string> state_code(const refresh::RefreshRecord& record);

}  // namespace firn::introspection
