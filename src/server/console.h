// The web console's files, and the two things that its editor asks of the SQL front end. All its data comes through the
// drivers' protocol and the SQL API.
#pragma once

#include <optional>

#include "server/services.h"

namespace firn::server {

/// The client name that the console gives when it logs in.
inline constexpr std::string_view kConsoleClient = "FirnConsole";

/// Returns nothing if the path is not one of the console's.
std::optional<HttpResponse> serve_console(Services& services, const HttpRequest& request);

}  // namespace firn::server
