#pragma once

#include <optional>
#include <string_view>

#include "bind/environment.h"

// The table functions that give the history of work which Firn never does: reclustering, search optimization, pipes
// and alerts.
namespace firn::introspection {

/// Returns nothing for any other name.
std::optional<bind::TableFunction> empty_history_function(std::string_view name);

}  // namespace firn::introspection
