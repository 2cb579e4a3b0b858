#pragma once

#include <optional>

#include "bind/definition.h"

// Why a query cannot be refreshed incrementally. Each error's message is a reason as SHOW DYNAMIC TABLES gives it.
namespace firn::refresh {

/// Returns Firn's own reason, with the construct and its place if the binder noted one.
Error firn_obstacle(const bind::BoundDefinition& bound, std::string_view no_rule);

/// Returns the first thing in the query that keeps Snowflake from refreshing it incrementally.
std::optional<Error> snowflake_obstacle(const bind::BoundDefinition& bound, const catalog::Catalog& catalog,
                                        catalog::RefreshMode configured);

/// Returns what makes Snowflake refuse the query in any mode.
std::optional<Error> snowflake_refusal(const bind::BoundDefinition& bound, const catalog::Catalog& catalog);
/// Returns why Snowflake would refuse the statement of REFRESH USING.
std::optional<Error> snowflake_refusal_of_custom(const bind::BoundDefinition& bound);

}  // namespace firn::refresh
