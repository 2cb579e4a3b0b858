// Serves a table's rows and changes as server-sent events.
#pragma once

#include "server/sessions/services.h"

namespace firn::server {

inline constexpr std::string_view kTailPath = "/firn/tail";

/// Answers a request whose sender has logged in. The reply lasts until the client, the server or an error ends it.
HttpResponse serve_tail(Services& services, const HttpRequest& request);

}  // namespace firn::server
