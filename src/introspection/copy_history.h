#pragma once

#include "bind/environment.h"
#include "introspection/views/built_in_view.h"

// COPY_HISTORY and LOAD_HISTORY, which list the files loaded into tables.
namespace firn::introspection {

/// Returns the table function COPY_HISTORY, which must not outlive these arguments.
bind::TableFunction copy_history_function(const execution::SessionState& state, storage::Statement& statement);

/// The columns with which both LOAD_HISTORY views end.
inline constexpr std::string_view kLoadOutcomeColumns =
    "STATUS ROW_COUNT:number ROW_PARSED:number FIRST_ERROR_MESSAGE FIRST_ERROR_LINE_NUMBER:number "
    "FIRST_ERROR_CHARACTER_POSITION:number FIRST_ERROR_COL_NAME ERROR_COUNT:number ERROR_LIMIT:number";
void list_loads(const Subject& subject, execution::Listing& rows);

}  // namespace firn::introspection
