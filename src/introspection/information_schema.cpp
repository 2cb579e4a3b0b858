#include "introspection/information_schema.h"

#include <array>
#include <limits>

#include "bind/user_functions.h"
#include "catalog/columns.h"
#include "execution/flag_words.h"
#include "files/format.h"
#include "introspection/named_view.h"
#include "objects/overloads.h"
#include "objects/show.h"
#include "workers/interpreters.h"

namespace firn::introspection {

using namespace execution;

namespace {

using catalog::Key;
using catalog::Relation;
using catalog::RelationKind;

/// The database that a view of INFORMATION_SCHEMA lists, and who is reading it.
struct Subject {
  storage::Store& store;
  const bind::Names& names;
  const std::string& user;
  const catalog::Database& database;

  template <class Kind>
  [[nodiscard]] std::vector<const Kind*> all() const {
    return objects::objects_within<Kind>(names, database.id);
  }

  [[nodiscard]] std::vector<const Relation*> relations() const {
    auto found = all<Relation>();
    std::erase_if(found, [](const Relation* relation) { return relation->kind() == RelationKind::Stream; });
    return found;
  }
};

Cells common_cells(const catalog::Object& object) {
  return {
      {"CREATED", object.created_on}, {"LAST_ALTERED", object.created_on}, {"COMMENT", unless_empty(object.comment)}};
}

/// Returns the common cells, and those that give the location and owner of an object in a schema.
Cells placed_cells(const Subject& subject, const catalog::Object& object) {
  Cells cells = common_cells(object);
  cells.insert(cells.end(), {{"*_CATALOG", subject.database.name},
                             {"*_SCHEMA", subject.names.catalog().schema_of(object).name},
                             {"*_NAME", object.name},
                             {"*_OWNER", object.owner}});
  return cells;
}

Cells type_cells(const Type& type) {
  constexpr int kLargestText = 67108864;
  if (type.kind == TypeKind::Number) {
    return {{"NUMERIC_PRECISION", type.precision}, {"NUMERIC_PRECISION_RADIX", 10}, {"NUMERIC_SCALE", type.scale}};
  }
  if (type.kind == TypeKind::Varchar) {
    return {{"CHARACTER_MAXIMUM_LENGTH", type.length},
            {"CHARACTER_OCTET_LENGTH", std::max(type.length, std::min(type.length * 4, kLargestText))}};
  }
  return type.kind == TypeKind::Time || type.is_timestamp() ? Cells{{"DATETIME_PRECISION", type.scale}} : Cells{};
}

void databases(const Subject& subject, Listing& rows) {
  for (const auto* database : subject.names.all<catalog::Database>()) {
    rows.add(common_cells(*database), {{"DATABASE_NAME", database->name},
                                       {"DATABASE_OWNER", database->owner},
                                       {"IS_TRANSIENT", yes_no(database->transient)},
                                       {"RETENTION_TIME", database->retention_days},
                                       {"TYPE", "STANDARD"},
                                       {"OWNER_ROLE_TYPE", "ROLE"}});
  }
}

void catalog_name(const Subject& subject, Listing& rows) { rows.add({{"CATALOG_NAME", subject.database.name}}); }

void schemata(const Subject& subject, Listing& rows) {
  rows.add({{"CATALOG_NAME", subject.database.name},
            {"SCHEMA_NAME", bind::kInformationSchema},
            {"IS_TRANSIENT", "NO"},
            {"IS_MANAGED_ACCESS", "NO"},
            {"RETENTION_TIME", 1},
            {"COMMENT", "Views describing the contents of schemas in this database"}});
  for (const auto* schema : subject.names.all<catalog::Schema>()) {
    if (schema->parent != subject.database.id) continue;
    rows.add(common_cells(*schema), {{"CATALOG_NAME", subject.database.name},
                                     {"SCHEMA_NAME", schema->name},
                                     {"SCHEMA_OWNER", schema->owner},
                                     {"IS_TRANSIENT", yes_no(schema->transient)},
                                     {"IS_MANAGED_ACCESS", "NO"},
                                     {"RETENTION_TIME", schema->retention_days},
                                     {"OWNER_ROLE_TYPE", "ROLE"}});
  }
}

void tables(const Subject& subject, Listing& rows) {
  for (const Relation* relation : subject.relations()) {
    const char* type = relation->is_temporary() ? "TEMPORARY TABLE" : "BASE TABLE";
    Cells cells{{"TABLE_TYPE", relation->has_rows() ? type : "VIEW"},
                {"LAST_DDL", relation->created_on},
                {"IS_TEMPORARY", yes_no(relation->is_temporary())},
                {"IS_DYNAMIC", yes_no(relation->kind() == RelationKind::DynamicTable)},
                {"IS_INSERTABLE_INTO", "YES"},
                {"IS_TYPED", "YES"}};
    for (const char* column : {"AUTO_CLUSTERING_ON", "IS_ICEBERG", "IS_IMMUTABLE", "IS_HYBRID"})
      cells.emplace_back(column, "NO");
    if (relation->has_rows()) {
      const auto version = subject.store.ledger().version_at(relation->id, Instant::max());
      if (version) cells.emplace_back("LAST_ALTERED", version->committed);
      const storage::TableSize size = subject.store.size_of(relation->id).value_or(storage::TableSize{});
      cells.insert(cells.end(), {{"IS_TRANSIENT", yes_no(relation->transient)},
                                 {"CLUSTERING_KEY", unless_empty(relation->cluster_by)},
                                 {"ROW_COUNT", size.rows},
                                 {"BYTES", size.bytes},
                                 {"RETENTION_TIME", relation->retention_days}});
    }
    rows.add(placed_cells(subject, *relation), cells);
  }
}

Cells grant_cells(const catalog::Grant& grant) {
  return {{"GRANTOR", grant.grantor},
          {"GRANTEE", grant.role},
          {"GRANTED_TO", "ROLE"},
          {"PRIVILEGE_TYPE", grant.privilege},
          {"IS_GRANTABLE", yes_no(grant.with_option)},
          {"WITH_HIERARCHY", "NO"},
          {"CREATED", grant.created_on}};
}

/// Returns the grants on an object, with its ownership and without its future grants.
std::vector<catalog::Grant> grants_on(const catalog::Object& object) {
  std::vector<catalog::Grant> grants = object.grants;
  std::erase_if(grants, [](const catalog::Grant& grant) { return !grant.future_kind.empty(); });
  if (!object.owner.empty())
    grants.insert(grants.begin(), {catalog::kOwnership, object.owner, object.owner, object.created_on, true});
  return grants;
}

void table_privileges(const Subject& subject, Listing& rows) {
  for (const Relation* relation : subject.relations()) {
    for (const catalog::Grant& grant : grants_on(*relation))
      rows.add(placed_cells(subject, *relation), grant_cells(grant));
  }
}

void object_privileges(const Subject& subject, Listing& rows) {
  const catalog::Catalog& catalog = subject.names.catalog();
  for (const auto& [id, any] : catalog.objects()) {
    const catalog::Object& object = base_of(*any);
    const auto* schema = catalog.get<catalog::Schema>(object.parent);
    const ObjectId container = schema != nullptr ? schema->parent : object.parent;
    if ((id != subject.database.id && container != subject.database.id) || !subject.names.sees(object)) continue;
    const Cells place{{"*_CATALOG", unless_empty(id == subject.database.id ? "" : subject.database.name)},
                      {"*_SCHEMA", unless_empty(schema != nullptr ? schema->name : "")},
                      {"*_NAME", object.name},
                      {"*_TYPE", keyword_of(*any)}};
    for (const catalog::Grant& grant : grants_on(object)) rows.add(place, grant_cells(grant));
  }
}

void applicable_roles(const Subject& subject, Listing& rows) {
  const catalog::Catalog& catalog = subject.names.catalog();
  const auto add = [&](const auto& grantee) {
    for (const catalog::Grant& grant : grantee.roles) {
      const auto* role = catalog.find<catalog::Role>({}, grant.role);
      rows.add({{"GRANTEE", grantee.name},
                {"ROLE_NAME", grant.role},
                {"ROLE_OWNER", unless_empty(role != nullptr ? role->owner : "")},
                {"IS_GRANTABLE", yes_no(grant.with_option)}});
    }
  };
  const auto* user = catalog.find<catalog::User>({}, subject.user);
  if (user == nullptr) return;
  add(*user);
  std::vector<std::string> granted = catalog::role_names(user->roles);
  granted.emplace_back(catalog::kPublicRole);
  const catalog::Access access(catalog, granted);
  for (const auto* role : catalog.all<catalog::Role>()) {
    if (access.has_role(role->name)) add(*role);
  }
}

void enabled_roles(const Subject& subject, Listing& rows) {
  for (const auto* role : subject.names.catalog().all<catalog::Role>()) {
    if (subject.names.access().has_role(role->name))
      rows.add({{"ROLE_NAME", role->name}, {"ROLE_OWNER", unless_empty(role->owner)}});
  }
}

void views(const Subject& subject, Listing& rows) {
  for (const Relation* view : subject.relations()) {
    if (view->kind() != RelationKind::View) continue;
    rows.add(placed_cells(subject, *view),
             {{"VIEW_DEFINITION", unless_empty(subject.names.access().owns(*view) ? view->definition().statement : "")},
              {"CHECK_OPTION", "NONE"},
              {"IS_UPDATABLE", "NO"},
              {"INSERTABLE_INTO", "NO"},
              {"IS_SECURE", yes_no(view->is_secure())},
              {"LAST_DDL", view->created_on}});
  }
}

void columns(const Subject& subject, Listing& rows) {
  for (const Relation* relation : subject.relations()) {
    int position = 0;
    for (const catalog::Field& field : relation->fields) {
      Cells cells = type_cells(field.type);
      cells.insert(cells.end(),
                   {{"COLUMN_NAME", field.name},
                    {"ORDINAL_POSITION", ++position},
                    {"COLUMN_DEFAULT", unless_empty(field.default_sql)},
                    {"IS_NULLABLE", yes_no(field.nullable)},
                    {"DATA_TYPE", field.type.kind == TypeKind::Varchar ? "TEXT" : bind::signature_name(field.type)},
                    {"IS_SELF_REFERENCING", "NO"},
                    {"IS_IDENTITY", yes_no(field.identity.has_value())},
                    {"COMMENT", unless_empty(field.comment)}});
      if (field.identity) {
        cells.insert(cells.end(), {{"IDENTITY_GENERATION", "BY DEFAULT"},
                                   {"IDENTITY_START", std::to_string(field.identity->start)},
                                   {"IDENTITY_INCREMENT", std::to_string(field.identity->step)},
                                   {"IDENTITY_CYCLE", "NO"},
                                   {"IDENTITY_ORDERED", yes_no(field.identity->ordered)}});
      }
      rows.add(placed_cells(subject, *relation), cells);
    }
  }
}

void constraints(const Subject& subject, Listing& rows, bool checks_only) {
  constexpr std::array kTypes{"PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK"};
  for (const Relation* table : subject.relations()) {
    for (const Key& key : table->keys) {
      if (checks_only && key.kind != Key::Kind::Check) continue;
      rows.add(placed_cells(subject, *table), {{"CONSTRAINT_CATALOG", subject.database.name},
                                               {"CONSTRAINT_SCHEMA", subject.names.catalog().schema_of(*table).name},
                                               {"CONSTRAINT_TABLE", table->name},
                                               {"CONSTRAINT_NAME", catalog::key_name(*table, key)},
                                               {"CONSTRAINT_TYPE", kTypes.at(static_cast<std::size_t>(key.kind))},
                                               {"CHECK_CLAUSE", key.condition},
                                               {"IS_DEFERRABLE", "NO"},
                                               {"INITIALLY_DEFERRED", "YES"},
                                               {"ENFORCED", yes_no(key.kind == Key::Kind::Check)},
                                               {"COMMENT", unless_empty("")},
                                               {"RELY", yes_no(key.rely)}});
    }
  }
}

void sequences(const Subject& subject, Listing& rows) {
  for (const auto* sequence : subject.all<catalog::Sequence>()) {
    const catalog::Numbering& numbering = sequence->numbering;
    Cells cells = type_cells(Type::number());
    cells.insert(cells.end(), {{"DATA_TYPE", "NUMBER"},
                               {"START_VALUE", std::to_string(numbering.start)},
                               {"MINIMUM_VALUE", std::to_string(std::numeric_limits<std::int64_t>::min())},
                               {"MAXIMUM_VALUE", std::to_string(std::numeric_limits<std::int64_t>::max())},
                               {"NEXT_VALUE", std::to_string(subject.store.sequences().next(*sequence))},
                               {"INCREMENT", std::to_string(numbering.step)},
                               {"CYCLE_OPTION", "NO"},
                               {"ORDERED", yes_no(numbering.ordered)}});
    rows.add(placed_cells(subject, *sequence), cells);
  }
}

template <class Routine>
void routines(const Subject& subject, Listing& rows) {
  for (const auto* function : subject.all<Routine>()) {
    for (const catalog::Overload& overload : function->overloads) {
      Cells cells = type_cells(overload.result);
      cells.insert(
          cells.end(),
          {{"ARGUMENT_SIGNATURE", objects::typed_names(overload.parameters)},
           {"DATA_TYPE", objects::result_text(overload)},
           {"*_LANGUAGE", sql::keyword_of(overload.language)},
           {"*_DEFINITION",
            unless_empty(objects::shows_body(subject.names.access(), *function, overload) ? overload.body : "")},
           {"HANDLER", unless_empty(overload.handler)},
           {"RUNTIME_VERSION", unless_empty(overload.runtime_version)},
           {"VOLATILITY", overload.immutable ? "IMMUTABLE" : "VOLATILE"},
           {"IS_NULL_CALL", yes_no(!overload.strict)},
           {"IS_SECURE", yes_no(overload.secure)},
           {"CREATED", overload.created_on},
           {"LAST_ALTERED", overload.created_on},
           {"COMMENT", unless_empty(overload.comment)},
           {"IS_EXTERNAL", "NO"},
           {"IS_MEMOIZABLE", yes_no(overload.memoizable)},
           {"IS_DATA_METRIC", "NO"},
           {"IS_AGGREGATE", "NO"}});
      rows.add(placed_cells(subject, *function), cells);
    }
  }
}

/// Snowpark asks which packages there are before it creates a function.
void packages(const Subject& /*subject*/, Listing& rows) {
  for (const auto& [name, version, runtime] : workers::python_packages())
    rows.add({{"PACKAGE_NAME", name}, {"VERSION", version}, {"LANGUAGE", "python"}, {"RUNTIME_VERSION", runtime}});
}

void stages(const Subject& subject, Listing& rows) {
  for (const auto* stage : subject.all<catalog::Stage>()) {
    rows.add(placed_cells(subject, *stage), {{"STAGE_URL", unless_empty(stage->url)},
                                             {"STAGE_TYPE", stage->url.empty() ? "Internal Named" : "External Named"}});
  }
}

void file_formats(const Subject& subject, Listing& rows) {
  for (const auto* format : subject.all<catalog::FileFormat>()) {
    const std::vector<files::PropertyDescription> options = files::describe_format(format->options);
    Cells cells{{"*_TYPE", options.front().value}};
    for (const files::PropertyDescription& option : options) {
      if (option.name == "SKIP_HEADER") {
        cells.emplace_back(option.name, files::count_property(option.name, option.value));
      } else {
        cells.emplace_back(option.name, option.value);
      }
    }
    rows.add(placed_cells(subject, *format), cells);
  }
}

/// Fills the views of the kinds of object that Firn does not have.
void nothing(const Subject& /*subject*/, Listing& /*rows*/) {}

struct InformationView {
  std::string_view name;
  /// What `*` stands for in `columns`.
  std::string_view noun;
  std::string_view columns;
  void (*fill)(const Subject&, Listing&);
};

constexpr auto kInformationViews = std::to_array<InformationView>({
    {"APPLICABLE_ROLES", "", "GRANTEE ROLE_NAME ROLE_OWNER IS_GRANTABLE", applicable_roles},
    {"CHECK_CONSTRAINTS", "", "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_TABLE CONSTRAINT_NAME CHECK_CLAUSE",
     [](const Subject& subject, Listing& rows) { constraints(subject, rows, true); }},
    {"COLUMNS", "TABLE",
     "*_CATALOG *_SCHEMA *_NAME COLUMN_NAME ORDINAL_POSITION:number COLUMN_DEFAULT IS_NULLABLE DATA_TYPE "
     "CHARACTER_MAXIMUM_LENGTH:number CHARACTER_OCTET_LENGTH:number NUMERIC_PRECISION:number "
     "NUMERIC_PRECISION_RADIX:number "
     "NUMERIC_SCALE:number DATETIME_PRECISION:number INTERVAL_TYPE INTERVAL_PRECISION:number CHARACTER_SET_CATALOG "
     "CHARACTER_SET_SCHEMA CHARACTER_SET_NAME COLLATION_CATALOG COLLATION_SCHEMA COLLATION_NAME DOMAIN_CATALOG "
     "DOMAIN_SCHEMA DOMAIN_NAME UDT_CATALOG UDT_SCHEMA UDT_NAME SCOPE_CATALOG SCOPE_SCHEMA SCOPE_NAME "
     "MAXIMUM_CARDINALITY:number DTD_IDENTIFIER IS_SELF_REFERENCING IS_IDENTITY IDENTITY_GENERATION IDENTITY_START "
     "IDENTITY_INCREMENT IDENTITY_MAXIMUM IDENTITY_MINIMUM IDENTITY_CYCLE IDENTITY_ORDERED SCHEMA_EVOLUTION_RECORD "
     "DATA_TYPE_ALIAS COMMENT",
     columns},
    {"DATABASES", "",
     "DATABASE_NAME DATABASE_OWNER IS_TRANSIENT COMMENT CREATED:time LAST_ALTERED:time RETENTION_TIME:number TYPE "
     "OWNER_ROLE_TYPE",
     databases},
    {"ENABLED_ROLES", "", "ROLE_NAME ROLE_OWNER", enabled_roles},
    {"EXTERNAL_TABLES", "TABLE",
     "*_CATALOG *_SCHEMA *_NAME *_OWNER CREATED:time LAST_ALTERED:time LAST_DDL:time LAST_DDL_BY COMMENT LOCATION "
     "FILE_FORMAT_NAME FILE_FORMAT_TYPE",
     nothing},
    {"FILE_FORMATS", "FILE_FORMAT",
     "*_CATALOG *_SCHEMA *_NAME *_OWNER *_TYPE RECORD_DELIMITER FIELD_DELIMITER SKIP_HEADER:number "
     "DATE_FORMAT "
     "TIME_FORMAT TIMESTAMP_FORMAT BINARY_FORMAT ESCAPE ESCAPE_UNENCLOSED_FIELD TRIM_SPACE "
     "FIELD_OPTIONALLY_ENCLOSED_BY "
     "NULL_IF COMPRESSION ERROR_ON_COLUMN_COUNT_MISMATCH CREATED:time LAST_ALTERED:time COMMENT",
     file_formats},
    {"FUNCTIONS", "FUNCTION",
     "*_CATALOG *_SCHEMA *_NAME *_OWNER ARGUMENT_SIGNATURE DATA_TYPE CHARACTER_MAXIMUM_LENGTH:number "
     "CHARACTER_OCTET_LENGTH:number NUMERIC_PRECISION:number NUMERIC_PRECISION_RADIX:number NUMERIC_SCALE:number "
     "*_LANGUAGE *_DEFINITION VOLATILITY IS_NULL_CALL IS_SECURE CREATED:time LAST_ALTERED:time COMMENT "
     "IS_EXTERNAL API_INTEGRATION CONTEXT_HEADERS MAX_BATCH_ROWS:number REQUEST_TRANSLATOR RESPONSE_TRANSLATOR "
     "COMPRESSION "
     "IMPORTS HANDLER TARGET_PATH RUNTIME_VERSION PACKAGES INSTALLED_PACKAGES IS_MEMOIZABLE IS_DATA_METRIC "
     "IS_AGGREGATE",
     routines<catalog::Function>},
    {"INFORMATION_SCHEMA_CATALOG_NAME", "", "CATALOG_NAME", catalog_name},
    {"OBJECT_PRIVILEGES", "OBJECT",
     "GRANTOR GRANTEE GRANTED_TO *_CATALOG *_SCHEMA *_NAME *_TYPE PRIVILEGE_TYPE IS_GRANTABLE CREATED:time",
     object_privileges},
    {"PACKAGES", "", "PACKAGE_NAME VERSION LANGUAGE RUNTIME_VERSION", packages},
    {"PROCEDURES", "PROCEDURE",
     "*_CATALOG *_SCHEMA *_NAME *_OWNER ARGUMENT_SIGNATURE DATA_TYPE CHARACTER_MAXIMUM_LENGTH:number "
     "CHARACTER_OCTET_LENGTH:number NUMERIC_PRECISION:number NUMERIC_PRECISION_RADIX:number NUMERIC_SCALE:number "
     "*_LANGUAGE *_DEFINITION CREATED:time LAST_ALTERED:time COMMENT",
     routines<catalog::Procedure>},
    {"SCHEMATA", "",
     "CATALOG_NAME SCHEMA_NAME SCHEMA_OWNER IS_TRANSIENT IS_MANAGED_ACCESS RETENTION_TIME:number "
     "DEFAULT_CHARACTER_SET_CATALOG "
     "DEFAULT_CHARACTER_SET_SCHEMA DEFAULT_CHARACTER_SET_NAME SQL_PATH CREATED:time LAST_ALTERED:time COMMENT "
     "OWNER_ROLE_TYPE",
     schemata},
    {"SEQUENCES", "SEQUENCE",
     "*_CATALOG *_SCHEMA *_NAME *_OWNER DATA_TYPE NUMERIC_PRECISION:number NUMERIC_PRECISION_RADIX:number "
     "NUMERIC_SCALE:number "
     "START_VALUE MINIMUM_VALUE MAXIMUM_VALUE NEXT_VALUE INCREMENT CYCLE_OPTION CREATED:time LAST_ALTERED:time ORDERED "
     "COMMENT",
     sequences},
    {"STAGES", "STAGE",
     "*_CATALOG *_SCHEMA *_NAME STAGE_URL STAGE_REGION STAGE_TYPE *_OWNER COMMENT CREATED:time LAST_ALTERED:time",
     stages},
    {"TABLES", "TABLE",
     "*_CATALOG *_SCHEMA *_NAME *_OWNER TABLE_TYPE IS_TRANSIENT CLUSTERING_KEY ROW_COUNT:number BYTES:number "
     "RETENTION_TIME:number "
     "SELF_REFERENCING_COLUMN_NAME REFERENCE_GENERATION USER_DEFINED_TYPE_CATALOG USER_DEFINED_TYPE_SCHEMA "
     "USER_DEFINED_TYPE_NAME IS_INSERTABLE_INTO IS_TYPED COMMIT_ACTION CREATED:time LAST_ALTERED:time LAST_DDL:time "
     "LAST_DDL_BY "
     "AUTO_CLUSTERING_ON COMMENT IS_TEMPORARY IS_ICEBERG IS_DYNAMIC IS_IMMUTABLE IS_HYBRID",
     tables},
    {"TABLE_CONSTRAINTS", "TABLE",
     "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME *_CATALOG *_SCHEMA *_NAME CONSTRAINT_TYPE IS_DEFERRABLE "
     "INITIALLY_DEFERRED ENFORCED COMMENT CREATED:time LAST_ALTERED:time RELY",
     [](const Subject& subject, Listing& rows) { constraints(subject, rows, false); }},
    {"TABLE_PRIVILEGES", "TABLE",
     "GRANTOR GRANTEE GRANTED_TO *_CATALOG *_SCHEMA *_NAME PRIVILEGE_TYPE IS_GRANTABLE WITH_HIERARCHY CREATED:time",
     table_privileges},
    {"VIEWS", "TABLE",
     "*_CATALOG *_SCHEMA *_NAME *_OWNER VIEW_DEFINITION CHECK_OPTION IS_UPDATABLE INSERTABLE_INTO IS_SECURE "
     "CREATED:time "
     "LAST_ALTERED:time LAST_DDL:time LAST_DDL_BY COMMENT",
     views},
});

}  // namespace

bind::Table information_schema_view(storage::Store& store, const bind::Names& names, const std::string& user,
                                    ObjectId database, const sql::Name& name) {
  const InformationView& view = view_named(kInformationViews, bind::kInformationSchema, name);
  Listing rows(view.columns);
  view.fill({store, names, user, *names.catalog().get<catalog::Database>(database)}, rows);
  bind::Table table = rows.take();
  for (std::string& column : table.names) {
    if (column.starts_with('*')) column.replace(0, 1, view.noun);
  }
  return table;
}

}  // namespace firn::introspection
