// The steps of CREATE, ALTER and DROP that most kinds of object share.
#pragma once

#include <fmt/format.h>

#include "execution/transactions.h"
#include "objects/descriptor.h"
#include "sql/lexer.h"

namespace firn::objects {

template <class Kind>
const catalog::Object& find_object(const bind::Names& names, const sql::Name& name) {
  return names.object<Kind>(name);
}

/// Returns the schema, database or account that holds an object of this kind and name. Throws if it does not exist.
const catalog::Object& container_for(const bind::Names& names, sql::ObjectKind kind, const sql::Name& name);
/// Gives the object this name, and the container that the name says.
void place_by_name(const bind::Names& names, sql::ObjectKind kind, const sql::Name& name, catalog::Object& object);
/// Returns the object whose name a new one would take, whether or not the roles see it, or null.
const catalog::Object* holder_of_name(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
                                      const sql::Create& create);

/// Returns an object with a new id, owned by the session's role.
catalog::Object new_object(const execution::StatementContext& ctx, const std::string& name, ObjectId parent);
/// Returns a new object with the statement's name, container and lifetime, and with its first grants.
catalog::Object new_object_for(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
                               const sql::Create& create);

/// Adds the object to the catalog, honouring OR REPLACE, OR ALTER and IF NOT EXISTS.
template <class Kind>
execution::Result add_object(const execution::StatementContext& ctx, const sql::Create& create, const Kind& object) {
  bool existed = false;
  execution::edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const Kind* holder = catalog.find<Kind>(object.parent, object.name, object.session);
    existed = holder != nullptr && holder->session == object.session;
    if (existed && create.if_not_exists) return;
    if (existed && (create.or_replace || create.or_alter)) catalog.erase(holder->id);
    catalog.put(object);
  });
  return existed && create.if_not_exists ? execution::already_exists(object.name)
                                         : execution::created(create.kind, object.name);
}

/// Renames the object if the statement says so, and has `change` do the rest to it. Refuses SWAP.
template <class Kind, class Change>
execution::Result alter_object(const execution::StatementContext& ctx, const sql::Alter& alter, const Change& change) {
  if (alter.action == sql::Alter::Action::Swap)
    throw sql::unsupported(fmt::format("ALTER {} ... SWAP", sql::keyword_of(alter.kind)), alter.other.location);
  execution::edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, fmt::format("ALTER {}", sql::keyword_of(alter.kind)));
    Kind object = names.object<Kind>(alter.names.front());
    if (alter.action == sql::Alter::Action::Rename) {
      place_by_name(names, alter.kind, alter.other, object);
    }
    change(object, names);
    catalog.put(std::move(object));
  });
  return execution::status();
}

execution::Result drop_object(const execution::StatementContext& ctx, const sql::Drop& drop);
/// Drops the object, after `prepare` has edited the catalog in the same commit.
execution::Result drop_object_after(const execution::StatementContext& ctx, const sql::Drop& drop,
                                    const std::function<void(catalog::Catalog&)>& prepare);
/// Returns the answer of DROP ... IF EXISTS when there is nothing to drop.
execution::Result already_dropped(const sql::Drop& drop);

/// Returns the plain tables in a database or schema, or the object itself if it is one.
std::vector<ObjectId> tables_in(const catalog::Catalog& catalog, ObjectId object);

}  // namespace firn::objects
