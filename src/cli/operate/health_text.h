// The health of dynamic tables, in each of the forms that `firn status` prints.
#pragma once

#include "cli/options.h"
#include "introspection/health.h"

namespace firn::cli {

/// Whether nothing has failed or is late.
bool is_healthy(const introspection::Health& health);
/// Returns the most pressing state that applies: `ok`, `late`, `failed`, `upstream failed`, `suspended`, `undriven`,
/// `waiting` or `unknown`.
std::string_view state_of(const introspection::TableHealth& table);
/// Writes the target lag, as in `1 minute` or `DOWNSTREAM (1 minute)`.
std::string target_text(const introspection::TableHealth& table);
/// Describes the last refresh, as in `INCREMENTAL +3 -1 in 8.2 ms`.
std::string last_refresh_text(const introspection::TableHealth& table);
/// Returns the error and the table that caused it, or an empty text unless the table is failing.
std::string error_text(const introspection::TableHealth& table);
std::vector<std::string> warnings_of(const introspection::Health& health);

/// Draws the graph from its sources down, with errors and warnings below it.
std::string tree_text(const introspection::Health& health, bool coloured);
std::string mermaid_text(const introspection::Health& health);
/// Writes the health as one line of JSON.
std::string json_text(const introspection::Health& health);
execution::Result health_rows(const introspection::Health& health);

}  // namespace firn::cli
