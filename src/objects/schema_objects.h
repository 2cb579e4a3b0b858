#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "execution/listing.h"
#include "execution/statement_context.h"

// CREATE, ALTER and SHOW for the kinds of object that have their own names in a schema, such as tasks and stages.
namespace firn::session {

/// A new object with the statement's name, in the schema that the name gives.
catalog::Object new_in_schema(const Run& run, const catalog::Catalog& catalog, const sql::Create& create);

/// Adds it to the catalog, as OR REPLACE and IF NOT EXISTS say.
template <class Kind>
Result add_to_schema(const Run& run, const sql::Create& create, const Kind& object) {
  bool existed = false;
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    const Kind* holder = catalog.find<Kind>(object.parent, object.name, object.session);
    existed = holder != nullptr && holder->session == object.session;
    if (existed && create.if_not_exists) return;
    if (existed && (create.or_replace || create.or_alter)) catalog.erase(holder->id);
    catalog.put(object);
  });
  return existed && create.if_not_exists ? already_exists(object.name) : created(create.kind, object.name);
}

/// Renames the object if the statement says so, and has `change` do the rest to it.
template <class Kind, class Change>
Result alter_in_schema(const Run& run, const sql::Alter& alter, const Change& change) {
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    const bind::Names names = run.state.names(catalog, fmt::format("ALTER {}", sql::keyword_of(alter.kind)));
    Kind object = names.object<Kind>(alter.names.front());
    if (alter.action == sql::Alter::Action::Rename) {
      object.parent = names.schema_for(alter.other).id;
      object.name = alter.other.last();
    }
    change(object, names);
    catalog.put(std::move(object));
  });
  return status();
}

/// Those that the session can see in a database or schema (or everywhere, for zero), by qualified name.
template <class Kind>
std::vector<const Kind*> objects_within(const bind::Names& names, ObjectId within) {
  const catalog::Catalog& catalog = names.catalog();
  auto objects = names.all<Kind>();
  std::erase_if(objects, [&](const Kind* object) {
    const bool inside = within == ObjectId{} || within == object->id || within == object->parent ||
                        within == catalog.database_of(*object).id;
    return !inside;
  });
  std::ranges::stable_sort(objects, {}, [&](const Kind* object) {
    return std::tie(catalog.database_of(*object).name, catalog.schema_of(*object).name, object->name);
  });
  return objects;
}

/// `created_on`, `name`, `owner`, `comment` and `owner_role_type`; in a schema, `database_name` and `schema_name` too.
Cells object_cells(const catalog::Object& object);
Cells object_cells(const catalog::Catalog& catalog, const catalog::Object& object);

}  // namespace firn::session
