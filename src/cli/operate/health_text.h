// The health of dynamic tables, in each of the forms that `firn status` prints.
#pragma once

#include "cli/options.h"
#include "introspection/health.h"

namespace firn::cli {

/// Whether nothing has failed or is late.
bool is_healthy(const session::Health& health);
/// `ok`, `late`, `failed`, `upstream failed`, `suspended`, `undriven`, `waiting` or `unknown`: the most pressing that
/// applies.
std::string_view state_of(const session::TableHealth& table);
/// `1 minute`, `DOWNSTREAM (1 minute)`.
std::string target_text(const session::TableHealth& table);
/// `INCREMENTAL +3 -1 in 8.2 ms`.
std::string last_refresh_text(const session::TableHealth& table);
/// With the table that caused it. Empty unless it is failing.
std::string error_text(const session::TableHealth& table);
std::vector<std::string> warnings_of(const session::Health& health);

/// The graph from its sources down, with errors and warnings below it.
std::string tree_text(const session::Health& health, bool coloured);
std::string mermaid_text(const session::Health& health);
/// One line.
std::string json_text(const session::Health& health);
session::Result health_rows(const session::Health& health);

}  // namespace firn::cli
