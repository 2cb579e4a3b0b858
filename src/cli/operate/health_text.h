// The health of dynamic tables and jobs, in each of the forms that `firn status` prints.
#pragma once

#include "cli/options.h"
#include "introspection/health/health.h"

namespace firn::cli {

/// Whether nothing has failed or is late.
bool is_healthy(const introspection::Health& health);
/// Writes the target lag, as in `1 minute` or `DOWNSTREAM (1 minute)`.
std::string target_text(const introspection::TableHealth& table);
/// Describes the last refresh, as in `INCREMENTAL +3 -1 in 8.2 ms`.
std::string last_refresh_text(const introspection::TableHealth& table);
/// Returns the error and the table that caused it, or an empty text unless the table is failing.
std::string error_text(const introspection::TableHealth& table);
/// Returns the kind and the name, as in `task DB.PUBLIC.LOAD`.
std::string job_text(const introspection::JobHealth& job);
std::vector<std::string> warnings_of(const introspection::Health& health);

/// Draws the graph from its sources down, with errors and warnings below it.
std::string tree_text(const introspection::Health& health, bool coloured);
std::string mermaid_text(const introspection::Health& health);
/// Writes the health as one line of JSON.
std::string json_text(const introspection::Health& health);
/// Returns a row for each table and then for each job, which fills the columns that apply to it.
execution::Result health_rows(const introspection::Health& health);

}  // namespace firn::cli
