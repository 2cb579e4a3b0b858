// The privileges that DDL requires.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

// Each of these throws unless the session's roles may run the statement.
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Create& create);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Alter& alter);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Drop& drop);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Undrop& undrop);

// The functions below are building blocks for descriptors.

void takes_nothing_more(const execution::StatementContext& ctx, const bind::Names& names, const sql::Create& create);
/// Requires ownership of the object, and what `require_to_alter` adds.
void takes_ownership(const execution::StatementContext& ctx, const bind::Names& names, const catalog::Object& object,
                     const sql::Alter& alter);
/// Requires `privilege` on the object, and privileges on the other objects that the statement names: a warehouse, the
/// other side of a swap, or the container that a new name moves it to.
void require_to_alter(const bind::Names& names, const catalog::Object& object, const sql::Alter& alter,
                      std::string_view privilege);
/// Whether the statement sets some options, and all are among `names`, which have spaces between them.
bool sets_only(const sql::Alter& alter, std::string_view names);
/// Whether the statement is SUSPEND or RESUME, which require the OPERATE privilege.
bool suspends_or_resumes(const sql::Alter& alter);

}  // namespace firn::objects
