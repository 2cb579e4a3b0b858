#pragma once

#include "bind/environment.h"
#include "introspection/views/built_in_view.h"

// The views of users, roles, grants and logins.
namespace firn::introspection {

void list_users(const Subject& subject, execution::Listing& rows);
void list_roles(const Subject& subject, execution::Listing& rows);
void list_grants_to_roles(const Subject& subject, execution::Listing& rows);
void list_grants_to_users(const Subject& subject, execution::Listing& rows);
void list_logins(const Subject& subject, execution::Listing& rows);

/// The columns of LOGIN_HISTORY after EVENT_ID and EVENT_TIMESTAMP.
inline constexpr std::string_view kLoginColumns =
    "EVENT_TYPE USER_NAME CLIENT_IP REPORTED_CLIENT_TYPE REPORTED_CLIENT_VERSION "
    "FIRST_AUTHENTICATION_FACTOR SECOND_AUTHENTICATION_FACTOR IS_SUCCESS ERROR_CODE:number ERROR_MESSAGE "
    "RELATED_EVENT_ID:number CONNECTION CLIENT_PRIVATE_LINK_ID FIRST_AUTHENTICATION_FACTOR_ID "
    "SECOND_AUTHENTICATION_FACTOR_ID LOGIN_DETAILS AUTHORIZING_INTEGRATION_NAME";

/// Returns the table function LOGIN_HISTORY or LOGIN_HISTORY_BY_USER, which must not outlive these arguments.
bind::TableFunction login_history_function(const execution::SessionState& state, const LoginLog& log, bool by_user);

}  // namespace firn::introspection
