#include "introspection/built_in_catalog.h"

#include <algorithm>

#include "execution/transactions.h"
#include "introspection/views/account_usage.h"
#include "introspection/views/information_schema.h"
#include "objects/containers.h"
#include "objects/descriptor.h"
#include "objects/listings/relation_listings.h"

namespace firn::introspection {

using namespace execution;

namespace {

constexpr std::int64_t kFirstBuiltInId = std::int64_t{1} << 42U;

class BuiltInCatalog {
 public:
  explicit BuiltInCatalog(catalog::Catalog stored) : catalog_(std::move(stored)) {}

  template <class Kind>
  Kind add(std::string_view name, ObjectId parent, Instant created_on, Kind object = {}) {
    object.id = ObjectId{next_id_++};
    object.parent = parent;
    object.name = name;
    object.created_on = created_on;
    object.grants = {{catalog::kUsage, catalog::kPublicRole}};
    catalog_.put(object);
    return object;
  }

  void add_schema(const catalog::Database& database, std::string_view name, const char* comment,
                  std::span<const BuiltInView> views) {
    catalog::Schema schema;
    schema.comment = comment;
    const ObjectId id = add(name, database.id, database.created_on, std::move(schema)).id;
    for (const BuiltInView& view : views) {
      catalog::Relation relation;
      relation.payload = catalog::View{};
      const bind::Table shape = view.table(nullptr);
      for (std::size_t i = 0; i < shape.names.size(); ++i)
        relation.fields.push_back({static_cast<FieldId>(i + 1), shape.names[i], shape.types[i]});
      add(view.name, id, database.created_on, std::move(relation));
    }
  }

  void add_information_schema(const catalog::Database& database) {
    // A schema may have been renamed to this.
    if (catalog_.find_schema(database.id, bind::kInformationSchema) != nullptr) return;
    add_schema(database, bind::kInformationSchema, "Views describing the contents of schemas in this database",
               information_views());
  }

  catalog::Catalog take() { return std::move(catalog_); }

 private:
  catalog::Catalog catalog_;
  std::int64_t next_id_ = kFirstBuiltInId;
};

/// A quick test, which spares most statements the copy of the catalog.
bool may_be_built_in(const SessionState& state, const sql::Name& name) {
  const auto is_reserved = [](const std::string& part) {
    return part == bind::kSystemDatabase || part == bind::kInformationSchema;
  };
  return std::ranges::any_of(name.parts, is_reserved) || is_reserved(state.context.database) ||
         is_reserved(state.context.schema);
}

}  // namespace

catalog::Catalog with_built_ins(const bind::Names& names, std::string_view database) {
  BuiltInCatalog built(names.catalog());
  for (const auto* each : names.all<catalog::Database>()) {
    if (database.empty() || each->name == database) built.add_information_schema(*each);
  }
  if (!names.is_system_database({{bind::kSystemDatabase}})) return built.take();
  const auto system = built.add<catalog::Database>(bind::kSystemDatabase, {}, account_of(names.catalog()).created_on);
  if (!database.empty() && database != system.name) return built.take();
  built.add_information_schema(system);
  std::vector<BuiltInView> readable;
  std::ranges::copy_if(usage_views(), std::back_inserter(readable),
                       [&](const BuiltInView& view) { return may_read(names, view); });
  if (!readable.empty()) built.add_schema(system, bind::kAccountUsage, "", readable);
  return built.take();
}

bool is_built_in(const catalog::Object& object) { return raw(object.id) >= kFirstBuiltInId; }

catalog::CatalogRef catalog_to_show(const SessionState& state, const sql::Show& show) {
  using Scope = sql::Show::Scope;
  catalog::CatalogRef stored = state.services.store.catalog();
  const bool may_list_any = show.lists(sql::ObjectKind::Database) || show.lists(sql::ObjectKind::Schema) ||
                            show.lists(sql::ObjectKind::View) || show.lists(sql::Show::Listing::Objects) ||
                            show.lists(sql::Show::Listing::Columns);
  const bool is_narrow = show.scope == Scope::Schema || show.scope == Scope::Relation;
  if ((!may_list_any || is_narrow) && !may_be_built_in(state, show.scope_name)) return stored;
  return std::make_shared<const catalog::Catalog>(with_built_ins(state.names(*stored, "SHOW")));
}

std::optional<bind::Table> describe_built_in(const StatementContext& ctx, const sql::Describe& describe) {
  const bool is_view = describe.kind == sql::ObjectKind::View || describe.kind == sql::ObjectKind::Table;
  if ((!is_view && !sql::is_container(describe.kind)) || !may_be_built_in(ctx.state, describe.name))
    return std::nullopt;
  std::optional<bind::Table> table;
  read(ctx, [&](storage::Statement& statement) {
    const catalog::Catalog catalog = with_built_ins(ctx.state.names(statement.catalog(), "DESCRIBE"));
    const bind::Names names = ctx.state.names(catalog, "DESCRIBE");
    if (!is_view) {
      const catalog::Object& container = objects::descriptor_of(describe.kind).find(names, describe.name);
      if (is_built_in(container)) table = objects::describe_contents(names, container.id);
    } else if (catalog::Relation view = names.relation(describe.name, sql::noun_of(describe.kind)); is_built_in(view)) {
      // It has no query to bind, so it is described as a table of its columns would be.
      view.payload = catalog::Table{};
      table = objects::describe_columns({ctx, statement, names, describe.name, describe.signature}, view);
    }
  });
  return table;
}

}  // namespace firn::introspection
