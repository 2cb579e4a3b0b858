// What tables, views, dynamic tables and streams share in CREATE, ALTER and CLONE.
#pragma once

#include "execution/lookup.h"
#include "execution/statement_context.h"

namespace firn::objects {

/// Applies one option of CREATE or ALTER to a relation of one kind. Throws if the kind does not have the option.
using ApplyOption = void (*)(catalog::Relation&, const sql::Option&);
/// Applies an option that every kind of relation has, and throws on any other.
void apply_relation_option(catalog::Relation& relation, const sql::Option& option);
/// Applies an option that goes with stored rows, and returns whether it was one.
bool apply_storage_option(catalog::Relation& table, const sql::Option& option);
/// CREATE OR ALTER leaves ROW_TIMESTAMP as it was, unless the statement sets it.
void keep_row_timestamp(catalog::Relation& table, const catalog::Relation& old, const sql::Create& create);

template <sql::ObjectKind Kind>
const catalog::Object& find_relation(const bind::Names& names, const sql::Name& name) {
  return execution::relation_of_kind(names, name, Kind);
}
/// Returns the object that ALTER names. COMMENT ON COLUMN is parsed as ALTER TABLE, and may name a view.
const catalog::Object& altered_object(const bind::Names& names, const sql::Name& name, const sql::Alter& alter);

/// Returns a new relation with the statement's name and options, and without fields.
catalog::Relation new_relation(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
                               const sql::Create& create, catalog::Relation::Payload payload, ApplyOption apply);
/// Returns the query of a view or dynamic table as the catalog keeps it.
catalog::Definition stored_definition(const execution::StatementContext& ctx, const sql::Create& create,
                                      const sql::ColumnList& list, const sql::StoredQuery& query);
/// Returns the relation whose name `relation` would take, or null. Throws if there is one of another kind, or if the
/// statement has none of OR REPLACE, OR ALTER and IF NOT EXISTS.
const catalog::Relation* name_holder(const catalog::Catalog& catalog, const catalog::Relation& relation,
                                     const sql::Create& create);
/// Adds a relation in place of the one that has its name, if the statement allows for that.
void put_new(const execution::StatementContext& ctx, catalog::Catalog& catalog, const catalog::Relation& relation,
             const sql::Create& create);
/// Makes in `catalog` the change of an ALTER that renames or swaps a relation, or sets its options.
void edit_relation(const execution::StatementContext& ctx, catalog::Catalog& catalog, const sql::Alter& alter,
                   ApplyOption apply);
/// Renames, swaps or reshapes a relation, or applies options to it.
execution::Result alter_relation(const execution::StatementContext& ctx, const sql::Alter& alter, ApplyOption apply);
bool may_copy_with_select(const catalog::Access& access, const catalog::AnyObject& object);

}  // namespace firn::objects
