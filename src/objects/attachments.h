// Puts tags and policies on objects, and takes them off.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

/// Whether the roles have the privilege on the account to attach any tag or policy of this kind to anything.
bool may_apply_any(const bind::Names& names, sql::ObjectKind kind);
/// Whether the roles may attach a tag or policy, of this kind, to what they own, and take it off.
bool may_apply(const bind::Names& names, sql::ObjectKind kind, const catalog::Object& attached);
void require_to_apply(const bind::Names& names, sql::ObjectKind kind, const catalog::Object& attached);
/// Throws unless the roles could take every policy off the relation.
void require_to_unprotect(const bind::Names& names, const catalog::Relation& relation);

/// Makes the changes to an object that the roles own or are creating. `column` is for those that name none.
void attach(const bind::Names& names, catalog::AnyObject& object, const sql::Attachments& attachments,
            const std::optional<sql::Identifier>& column = std::nullopt);
void attach(const bind::Names& names, catalog::Relation& relation, const sql::Attachments& attachments,
            const std::optional<sql::Identifier>& column = std::nullopt);
/// Gives a new relation the tags and policies of its statement and of its columns.
void attach_declared(const bind::Names& names, catalog::Relation& relation, const sql::Create& create);
/// Throws unless each column that has a tag or policy is among `fields`, with a type that suits the policy.
void check_attachments(const catalog::Catalog& catalog, const catalog::Relation& relation,
                       std::vector<catalog::Field> fields);
/// Runs an ALTER whose action is Attach, and checks its privileges.
execution::Result alter_attachments(const execution::StatementContext& ctx, const sql::Alter& alter);

void rename_attached_column(catalog::Relation& relation, const std::string& from, const std::string& to);
/// Removes a column's own tags and policy. Throws if another policy reads the column.
void detach_column(catalog::Relation& relation, const std::string& column);

}  // namespace firn::objects
