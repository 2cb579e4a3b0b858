// The web console's files, and the two things that its editor asks of the SQL front end. All its data comes through the
// drivers' protocol and the SQL API.
#pragma once

#include <optional>

#include "server/sessions/services.h"

namespace firn::server {

/// Returns nothing if the path is not one of the console's.
std::optional<HttpResponse> serve_console(Services& services, const HttpRequest& request);

}  // namespace firn::server
