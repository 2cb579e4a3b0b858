#pragma once

#include <optional>

#include "bind/environment.h"
#include "bind/names.h"
#include "execution/statement_context.h"
#include "sql/statement.h"

// The SNOWFLAKE database, INFORMATION_SCHEMA and their views are not stored. To be listed and described, they are added
// to a copy of the catalog, as objects that nobody owns.
namespace firn::introspection {

/// Returns a copy of the catalog with the built-in objects that the roles may see. If `database` is not empty, only
/// that one gets its schemas and views.
catalog::Catalog with_built_ins(const bind::Names& names, std::string_view database = {});
bool is_built_in(const catalog::Object& object);

/// Returns the catalog that SHOW lists from, which has the built-in objects if they can matter to it.
catalog::CatalogRef catalog_to_show(const execution::SessionState& state, const sql::Show& show);
/// Returns the rows of DESCRIBE, or nothing unless it names a built-in object.
std::optional<bind::Table> describe_built_in(const execution::StatementContext& ctx, const sql::Describe& describe);

}  // namespace firn::introspection
