// Lists of grants, and GRANT ROLE. objects/grants/grants.h has the grants on objects.
#pragma once

#include "execution/statement_context.h"

namespace firn::access {

/// Adds the grant, or only its grant option if the role already has the privilege.
void add_grant(std::vector<catalog::Grant>& grants, const catalog::Grant& grant);
/// Removes the grant. If `grant.with_option` is set, it removes only the grant option.
void remove_grant(std::vector<catalog::Grant>& grants, const catalog::Grant& grant);

void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::GrantRole& grant);
execution::Result execute(const execution::StatementContext& ctx, const sql::GrantRole& grant);

}  // namespace firn::access
