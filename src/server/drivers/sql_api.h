#pragma once

#include <string_view>

#include "server/sessions/services.h"

namespace firn::server {

inline constexpr std::string_view kSqlApiPath = "/api/v2/statements";
/// Serves the requests of the SQL API. It may throw Refusal.
HttpResponse serve_sql_api(Services& services, const HttpRequest& request);
HttpResponse refuse_sql_api(const Refusal& refusal);
/// Returns whom the request's Authorization header identifies. Throws Refusal if it identifies nobody.
Identity sql_api_identity(Services& services, const HttpRequest& request);

}  // namespace firn::server
