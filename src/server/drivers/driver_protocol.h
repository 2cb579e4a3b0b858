#pragma once

#include <string_view>

#include "server/sessions/services.h"

namespace firn::server {

inline constexpr std::string_view kQueryPath = "/queries/v1/query-request";
/// Serves the requests of Snowflake's drivers, and throws Refusal for any other.
HttpResponse serve_driver(Services& services, const HttpRequest& request);
HttpResponse refuse_driver(const Refusal& refusal);

}  // namespace firn::server
