#include "objects/listings/show.h"

#include "catalog/role_keys.h"
#include "objects/descriptor.h"

namespace firn::objects {

using namespace execution;

ObjectId ShowRequest::scope() const {
  using Scope = sql::Show::Scope;
  const sql::Name& name = show.scope_name;
  const bool schemas = show.lists(sql::ObjectKind::Schema);
  switch (show.scope) {
    case Scope::Account:
      return {};
    case Scope::Database:
      return names.database(name).id;
    case Scope::Schema:
      return names.schema(name).id;
    case Scope::Relation:
      return names.relation(name, "Table").id;
    case Scope::Any: {
      const bool database =
          schemas || (name.parts.size() == 1 && names.catalog().find_database(name.last()) != nullptr &&
                      (names.path().database.empty() || lacks_object(names, name, sql::ObjectKind::Schema)));
      return database ? names.database(name).id : names.schema(name).id;
    }
    case Scope::Default:
      break;
  }
  if (names.path().database.empty()) return {};
  const bool whole_database = schemas || show.lists(sql::ObjectKind::DynamicTable) || names.path().schema.empty();
  return whole_database ? names.database({}).id : names.schema({}).id;
}

Listing ShowRequest::listing(std::string_view columns) const {
  return Listing(show.terse ? "created_on:time name kind database_name schema_name" : columns);
}

void add_dropped(const ShowRequest& request, bind::Table& table) {
  const auto& [ctx, names, show] = request;
  const ObjectId within = show.lists(sql::ObjectKind::Database) ? ObjectId{} : request.scope();
  table.names.emplace_back("dropped_on");
  table.types.push_back(Type::timestamp_ltz());
  for (Row& row : table.rows) row.emplace_back();
  for (const auto& [id, object] : names.catalog().dropped()) {
    const catalog::Object& base = base_of(*object);
    const auto* schema = names.catalog().get<catalog::Schema>(base.parent);
    const auto* database = names.catalog().get<catalog::Database>(schema != nullptr ? schema->parent : base.parent);
    const bool listed = show.lists(sql::ObjectKind::Database)
                            ? std::holds_alternative<catalog::Database>(*object)
                            : database != nullptr && !std::holds_alternative<catalog::DatabaseRole>(*object) &&
                                  show.lists(sql::ObjectKind::Table) == (schema != nullptr);
    const bool inside =
        within == ObjectId{} || within == base.parent || (database != nullptr && within == database->id);
    if (!listed || !inside || sql::is_view(kind_of(*object).value()) || !names.sees(base) ||
        names.catalog().kept_until(base) <= ctx.store().now())
      continue;
    Cells cells = object_cells(base);
    cells.emplace_back("dropped_on", base.dropped_on);
    if (database != nullptr) cells.emplace_back("database_name", database->name);
    if (schema != nullptr) cells.emplace_back("schema_name", schema->name);
    Listing rows(std::move(table));
    rows.add(std::move(cells));
    table = rows.take();
  }
}

Cells object_cells(const catalog::Object& object) {
  return {{"created_on", object.created_on},
          {"name", object.name},
          {"owner", catalog::role_name(object.owner)},
          {"comment", object.comment},
          {"owner_role_type", catalog::role_type(object.owner)}};
}

Cells object_cells(const catalog::Catalog& catalog, const catalog::Object& object) {
  Cells cells = object_cells(object);
  cells.emplace_back("database_name", catalog.database_of(object).name);
  cells.emplace_back("schema_name", catalog.schema_of(object).name);
  return cells;
}

}  // namespace firn::objects
