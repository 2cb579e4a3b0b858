// PUT and GET. A driver is told where the files go or come from, and then moves them itself.
#pragma once

#include <memory>

#include "server/http/http.h"
#include "server/sessions/queries.h"
#include "types/json.h"

namespace firn::server {

inline constexpr std::string_view kFilesPath = "/files/";

/// Returns the members of a reply that tell the driver how to reach the stage.
json::Members stage_members(const Query& query, const Outcome& outcome, const HttpRequest& request);

// These two handle the requests for a file's URL. Each may throw Refusal.
/// Gives an upload its `sink`, and returns the most bytes that the body may have.
std::size_t admit_file(const Queries& queries, const std::filesystem::path& working_folder, HttpRequest& head);
HttpResponse serve_file(const Queries& queries, const HttpRequest& request);

}  // namespace firn::server
