// Databases, schemas and warehouses. Creating one puts it in use.

#include <fmt/core.h>

#include "access/checks.h"
#include "execution/options.h"
#include "execution/statement_context.h"
#include "sql/lexer.h"

namespace firn::session {
namespace {

using Action = sql::Alter::Action;

template <class Object>
Object with_options(Object object, const sql::Options& options) {
  for (const sql::Option& option : options) apply_option(object, option);
  return object;
}

/// Adds `objects`, the first of them in place of `existing` if the statement says OR REPLACE or OR ALTER.
Result add(const Run& run, const sql::Create& create, const catalog::Catalog& before, const catalog::Object* existing,
           const std::vector<catalog::AnyObject>& objects) {
  if (existing != nullptr && create.if_not_exists) return already_exists(existing->name);
  if (existing != nullptr && create.or_alter) {
    edit_catalog(run, [&](catalog::Catalog& catalog) {
      catalog::AnyObject altered = objects.front();
      catalog::base_of(altered).id = existing->id;
      catalog::base_of(altered).created_on = existing->created_on;
      give_first_grants(run, catalog, create, catalog::base_of(altered));
      catalog.put(std::move(altered));
    });
    return status();
  }
  const bool replaces = existing != nullptr && create.or_replace;
  const auto edit = [&](catalog::Catalog& catalog) {
    if (replaces) catalog.drop(existing->id, run.store().now());
    for (const catalog::AnyObject& object : objects) catalog.put(object);
  };
  edit_catalog(run, edit, replaces ? tables_in(before, existing->id) : std::vector<ObjectId>{});
  execute(run, sql::Use{create.kind, create.name});
  return created(create.kind, create.name.last());
}

/// Exchanges the names of two databases or schemas.
template <class Container>
void swap_names(catalog::Catalog& catalog, Container first, Container second) {
  Container parked = first;
  parked.name.clear();
  catalog.put(parked);
  std::swap(first.name, second.name);
  std::swap(first.parent, second.parent);
  catalog.put(std::move(second));
  catalog.put(std::move(first));
}

void set_started(const Run& run, const catalog::Warehouse& warehouse, bool started) {
  if (!started && !run.dynamic_tables().warehouse_state(warehouse).started && run.strict()) {
    throw Error(errc::kInvalidState, fmt::format("Invalid state. Warehouse '{}' cannot be suspended.", warehouse.name));
  }
  run.dynamic_tables().set_warehouse_started(warehouse.id, started);
}

}  // namespace

Result create_database(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  const auto database = with_options(
      catalog::Database{new_object(run, bind::simple_name(create.name), {}), create.transient}, create.options);
  const catalog::Schema schema{new_object(run, kDefaultSchema, database.id), database.transient,
                               database.retention_days};
  return add(run, create, *before, before->find_database(database.name), {database, schema});
}

Result create_schema(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  const bind::Names names = run.state.names(*before, "CREATE SCHEMA");
  const catalog::Database& database = names.database(bind::container_of(create.name));
  if (create.name.last() == "INFORMATION_SCHEMA") {
    throw compilation_error(errc::kAlreadyExists, "Object 'INFORMATION_SCHEMA' already exists.");
  }
  const bool transient = create.transient || database.transient;
  const int retention = transient ? std::min(database.retention_days, 1) : database.retention_days;
  auto schema = with_options(catalog::Schema{new_object(run, create.name.last(), database.id), transient, retention},
                             create.options);
  give_first_grants(run, *before, create, schema);
  return add(run, create, *before, before->find_schema(database.id, schema.name), {schema});
}

Result create_warehouse(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  catalog::Warehouse warehouse{new_object(run, bind::simple_name(create.name), {})};
  warehouse.updated_on = warehouse.created_on;
  for (const sql::Option& option : create.options) {
    if (option.name == "INITIALLY_SUSPENDED") {
      warehouse.suspended = flag_of(option, false);
    } else {
      apply_option(warehouse, option);
    }
  }
  return add(run, create, *before, before->find_warehouse(warehouse.name), {warehouse});
}

Result alter_database(const Run& run, const sql::Alter& alter) {
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    const bind::Names names = run.state.names(catalog, "ALTER DATABASE");
    catalog::Database database = with_options(names.database(alter.names.front()), alter.options);
    if (alter.action == Action::Swap) {
      swap_names(catalog, database, names.database(alter.other));
      return;
    }
    if (alter.action == Action::Rename) database.name = bind::simple_name(alter.other);
    catalog.put(std::move(database));
  });
  std::string& current = run.state.context.database;
  if (alter.action == Action::Rename && current == alter.names.front().last()) current = alter.other.last();
  return status();
}

Result alter_schema(const Run& run, const sql::Alter& alter) {
  Context context = run.state.context;
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    const bind::Names names = run.state.names(catalog, "ALTER SCHEMA");
    catalog::Schema schema = with_options(names.schema(alter.names.front()), alter.options);
    if (alter.action == Action::Swap) {
      swap_names(catalog, schema, names.schema(alter.other));
      return;
    }
    if (alter.action == Action::Rename) {
      const catalog::Database& home = names.database(bind::container_of(alter.other));
      if (schema.name == context.schema && catalog.get<catalog::Database>(schema.parent)->name == context.database) {
        context.database = home.name;
        context.schema = alter.other.last();
      }
      schema.parent = home.id;
      schema.name = alter.other.last();
    }
    catalog.put(std::move(schema));
  });
  run.state.context = context;
  return status();
}

Result alter_warehouse(const Run& run, const sql::Alter& alter) {
  std::string& current = run.state.context.warehouse;
  const sql::Name name = alter.names.empty() ? sql::Name{{current}} : alter.names.front();
  if (alter.action == Action::Swap) throw sql::unsupported("ALTER WAREHOUSE ... SWAP", alter.other.location);
  if (alter.action == Action::Suspend || alter.action == Action::Resume) {
    const catalog::CatalogRef catalog = run.store().catalog();
    const bind::Names names = run.state.names(*catalog, "ALTER WAREHOUSE");
    set_started(run, names.warehouse(name), alter.action == Action::Resume);
    return status();
  }
  const Instant now = run.store().now();
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    catalog::Warehouse warehouse =
        with_options(run.state.names(catalog, "ALTER WAREHOUSE").warehouse(name), alter.options);
    if (alter.action == Action::Rename) warehouse.name = bind::simple_name(alter.other);
    warehouse.updated_on = now;
    catalog.put(std::move(warehouse));
  });
  if (alter.action == Action::Rename && current == name.last()) current = alter.other.last();
  return status();
}

}  // namespace firn::session
