// Who owns a new object and has grants on it, and which objects act with the rights of their owners.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

/// Whether the object acts with its owner's rights: a view, function, task or dynamic table, or a table whose defaults
/// or checks use other objects. Whoever writes such an object must not be able to give it a more privileged owner.
bool runs_as_owner(const catalog::AnyObject& object);
/// Gives a new object the future grants of its containers, or the grants of the one that it replaces.
void give_first_grants(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
                       const sql::Create& create, catalog::Object& object);

}  // namespace firn::objects
