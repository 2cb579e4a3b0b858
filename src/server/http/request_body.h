// The bodies of requests that submit statements, which may be very large.
#pragma once

#include <filesystem>

#include "server/http/http.h"
#include "server/http/messages.h"

namespace firn::server {

/// Lets the request of a statement have more bind values than fit in memory: its body goes to a working file as it
/// arrives, and is parsed from there. Returns the most bytes that the body may have. Throws Refusal.
std::size_t admit_statement(HttpRequest& head, const std::filesystem::path& working_folder);

/// Reads the body of a request, whether or not it went through `admit_statement`.
Message read_statement(const HttpRequest& request);

}  // namespace firn::server
