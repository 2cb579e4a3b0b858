#include "objects/lifecycle.h"

#include "objects/grants/ownership.h"
#include "objects/listings/foreign_keys.h"

namespace firn::objects {

using namespace execution;

namespace {

/// Stops using a warehouse, database or schema that has been dropped. A dropped schema is replaced by PUBLIC.
void stop_using_dropped(SessionContext& context, const catalog::Catalog& catalog) {
  if (catalog.find_warehouse(context.warehouse) == nullptr) context.warehouse.clear();
  const auto* database = catalog.find_database(context.database);
  if (database == nullptr) {
    context.database.clear();
    context.schema.clear();
  } else if (catalog.find_schema(database->id, context.schema) == nullptr) {
    context.schema = catalog.find_schema(database->id, kDefaultSchema) != nullptr ? kDefaultSchema : "";
  }
}

}  // namespace

const catalog::Object& container_for(const bind::Names& names, sql::ObjectKind kind, const sql::Name& name) {
  switch (sql::level_of(kind)) {
    case sql::ObjectLevel::Schema:
      return names.schema_for(name);
    case sql::ObjectLevel::Database:
      return names.database(bind::container_of(name));
    case sql::ObjectLevel::Account:
      break;
  }
  return account_of(names.catalog());
}

void place_by_name(const bind::Names& names, sql::ObjectKind kind, const sql::Name& name, catalog::Object& object) {
  const bool is_in_account = sql::level_of(kind) == sql::ObjectLevel::Account;
  object.name = is_in_account ? bind::simple_name(name) : name.last();
  object.parent = is_in_account ? ObjectId{} : container_for(names, kind, name).id;
}

const catalog::Object* holder_of_name(const StatementContext& ctx, const catalog::Catalog& catalog,
                                      const sql::Create& create) {
  // The lookup ignores temporary objects unless it creates one, since they may hide a permanent object of the same
  // name.
  const SessionContext& context = ctx.state.context;
  const bind::Names lasting(catalog, {context.database, context.schema, create.temporary ? ctx.state.id : SessionId{}},
                            "CREATE");
  const catalog::Object* holder = nullptr;
  if (sql::is_relation(create.kind)) {
    holder = lasting.find_relation(create.name);
  } else if (!lacks_object(lasting, create.name, create.kind)) {
    holder = &object_of_kind(lasting, create.name, create.kind);
  }
  return holder != nullptr && holder->is_temporary() == create.temporary ? holder : nullptr;
}

catalog::Object new_object(const StatementContext& ctx, const std::string& name, ObjectId parent) {
  if (name.empty()) throw compilation_error(errc::kInvalidIdentifier, "An object's name cannot be empty.");
  return {ctx.store().new_object_id(), parent, name, ctx.state.context.role, "", ctx.store().now()};
}

catalog::Object new_object_for(const StatementContext& ctx, const catalog::Catalog& catalog,
                               const sql::Create& create) {
  catalog::Object object = new_object(ctx, create.name.last(), {});
  place_by_name(ctx.state.names(catalog, fmt::format("CREATE {}", sql::keyword_of(create.kind))), create.kind,
                create.name, object);
  if (create.temporary) object.session = ctx.state.id;
  give_first_grants(ctx, catalog, create, object);
  return object;
}

Result drop_object(const StatementContext& ctx, const sql::Drop& drop) {
  return drop_object_after(ctx, drop, [](catalog::Catalog& /*catalog*/) {});
}

Result drop_object_after(const StatementContext& ctx, const sql::Drop& drop,
                         const std::function<void(catalog::Catalog&)>& prepare) {
  const std::string action = fmt::format("DROP {}", sql::keyword_of(drop.kind));
  const auto erase = [&](catalog::Catalog& catalog) {
    const bind::Names latest = ctx.state.names(catalog, action);
    const catalog::Object& object = object_of_kind(latest, drop.name, drop.kind);
    const ObjectId id = object.id;
    if (drop.restrict) require_unreferenced(latest, object);
    prepare(catalog);
    catalog.drop(id, ctx.store().now());
  };
  const catalog::CatalogRef before = ctx.store().catalog();
  edit_catalog(ctx, erase,
               tables_in(*before, object_of_kind(ctx.state.names(*before, action), drop.name, drop.kind).id));
  stop_using_dropped(ctx.state.context, *ctx.store().catalog());
  return status(fmt::format("{} successfully dropped.", drop.name.last()));
}

Result already_dropped(const sql::Drop& drop) {
  return status(fmt::format("Drop statement executed successfully ({} already dropped).", drop.name.last()));
}

std::vector<ObjectId> tables_in(const catalog::Catalog& catalog, ObjectId object) {
  std::vector<ObjectId> tables;
  for (const auto* relation : catalog.all<catalog::Relation>()) {
    const bool inside =
        relation->id == object || relation->parent == object || catalog.schema_of(*relation).parent == object;
    if (inside && relation->kind() == catalog::RelationKind::Table) tables.push_back(relation->id);
  }
  return tables;
}

}  // namespace firn::objects
