#include "introspection/views/information_schema.h"

#include <array>
#include <limits>

#include "catalog/columns.h"
#include "catalog/role_keys.h"
#include "execution/flag_words.h"
#include "files/format.h"
#include "introspection/built_in_catalog.h"
#include "introspection/copy_history.h"
#include "introspection/views/catalog_views.h"
#include "objects/listings/foreign_keys.h"
#include "workers/interpreters.h"

namespace firn::introspection {

using namespace execution;

namespace {

using catalog::Key;
using catalog::Relation;

void catalog_name(const Subject& subject, Listing& rows) { rows.add({{"CATALOG_NAME", subject.database->name}}); }

Cells grant_cells(const catalog::Grant& grant) {
  return {{"GRANTOR", catalog::role_name(grant.grantor)},
          {"GRANTEE", catalog::role_name(grant.role)},
          {"GRANTED_TO", catalog::role_type(grant.role)},
          {"PRIVILEGE_TYPE", grant.privilege},
          {"IS_GRANTABLE", yes_no(grant.with_option)},
          {"WITH_HIERARCHY", "NO"},
          {"CREATED", grant.created_on}};
}

void table_privileges(const Subject& subject, Listing& rows) {
  for (const Relation* relation : subject.relations()) {
    if (is_built_in(*relation)) continue;
    for (const catalog::Grant& grant : grants_on(*relation))
      rows.add(placed_cells(subject.catalog(), *relation), grant_cells(grant));
  }
}

void object_privileges(const Subject& subject, Listing& rows) {
  const catalog::Catalog& catalog = subject.catalog();
  for (const auto& [id, any] : catalog.objects()) {
    const catalog::Object& object = base_of(*any);
    const auto* schema = catalog.get<catalog::Schema>(object.parent);
    const ObjectId container = schema != nullptr ? schema->parent : object.parent;
    if ((id != subject.database->id && container != subject.database->id) || !subject.names.sees(object) ||
        is_built_in(object))
      continue;
    const Cells place{{"*_CATALOG", unless_empty(id == subject.database->id ? "" : subject.database->name)},
                      {"*_SCHEMA", unless_empty(schema != nullptr ? schema->name : "")},
                      {"*_NAME", object.name},
                      {"*_TYPE", keyword_of(*any)}};
    for (const catalog::Grant& grant : grants_on(object)) rows.add(place, grant_cells(grant));
  }
}

void applicable_roles(const Subject& subject, Listing& rows) {
  const catalog::Catalog& catalog = subject.catalog();
  const auto add = [&](const auto& grantee) {
    for (const catalog::Grant& grant : grantee.roles) {
      if (catalog::is_database_role(grant.role)) continue;
      const auto* role = catalog.find<catalog::Role>({}, grant.role);
      rows.add({{"GRANTEE", grantee.name},
                {"ROLE_NAME", catalog::role_name(grant.role)},
                {"ROLE_OWNER", unless_empty(role != nullptr ? catalog::role_name(role->owner) : "")},
                {"IS_GRANTABLE", yes_no(grant.with_option)}});
    }
  };
  const auto* user = catalog.find<catalog::User>({}, subject.state.user_name());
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
  for (const auto* role : subject.catalog().all<catalog::Role>()) {
    if (subject.names.access().has_role(role->name))
      rows.add({{"ROLE_NAME", role->name}, {"ROLE_OWNER", unless_empty(role->owner)}});
  }
}

void constraints(const Subject& subject, Listing& rows, bool checks_only) {
  constexpr std::array kTypes{"PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK"};
  for (const Relation* table : subject.relations()) {
    for (const Key& key : table->keys) {
      if (checks_only && key.kind != Key::Kind::Check) continue;
      rows.add(placed_cells(subject.catalog(), *table),
               {{"CONSTRAINT_CATALOG", subject.database->name},
                {"CONSTRAINT_SCHEMA", subject.catalog().schema_of(*table).name},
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

void referential_constraints(const Subject& subject, Listing& rows) {
  // The listing has a row for each column of a key.
  const bind::Table keys =
      objects::list_foreign_keys(subject.names, subject.relations(), subject.names.all<Relation>());
  for (const Row& key : keys.rows) {
    const auto from = [&](std::string_view column, std::string_view source) {
      const Value& value = key.at(static_cast<std::size_t>(std::ranges::find(keys.names, source) - keys.names.begin()));
      return value_cell(column, value == Value(std::string()) ? Value() : value);
    };
    if (from("", "key_sequence").value != Value(Int128{1})) continue;
    rows.add({from("CONSTRAINT_CATALOG", "fk_database_name"),
              from("CONSTRAINT_SCHEMA", "fk_schema_name"),
              from("CONSTRAINT_NAME", "fk_name"),
              from("UNIQUE_CONSTRAINT_CATALOG", "pk_database_name"),
              from("UNIQUE_CONSTRAINT_SCHEMA", "pk_schema_name"),
              from("UNIQUE_CONSTRAINT_NAME", "pk_name"),
              from("UPDATE_RULE", "update_rule"),
              from("DELETE_RULE", "delete_rule"),
              from("CREATED", "created_on"),
              from("LAST_ALTERED", "created_on"),
              {"MATCH_OPTION", "FULL"}});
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
                               {"NEXT_VALUE", std::to_string(subject.store().sequences().next(*sequence))},
                               {"INCREMENT", std::to_string(numbering.step)},
                               {"CYCLE_OPTION", "NO"},
                               {"ORDERED", yes_no(numbering.ordered)}});
    rows.add(placed_cells(subject.catalog(), *sequence), cells);
  }
}

/// Snowpark asks which packages there are before it creates a function.
void packages(const Subject& /*subject*/, Listing& rows) {
  for (const auto& [name, version, runtime] : workers::python_packages())
    rows.add({{"PACKAGE_NAME", name}, {"VERSION", version}, {"LANGUAGE", "python"}, {"RUNTIME_VERSION", runtime}});
}

void stages(const Subject& subject, Listing& rows) {
  for (const auto* stage : subject.all<catalog::Stage>()) {
    rows.add(placed_cells(subject.catalog(), *stage),
             {{"STAGE_URL", unless_empty(stage->url)},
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
    rows.add(placed_cells(subject.catalog(), *format), cells);
  }
}

}  // namespace

std::span<const BuiltInView> information_views() {
  static const std::vector<BuiltInView> kViews{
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
       list_table_columns},
      {"DATABASES", "DATABASE",
       "*_NAME *_OWNER IS_TRANSIENT COMMENT CREATED:time LAST_ALTERED:time RETENTION_TIME:number TYPE "
       "OWNER_ROLE_TYPE",
       list_databases},
      {"ENABLED_ROLES", "", "ROLE_NAME ROLE_OWNER", enabled_roles},
      {"EXTERNAL_TABLES", "TABLE",
       "*_CATALOG *_SCHEMA *_NAME *_OWNER CREATED:time LAST_ALTERED:time LAST_DDL:time LAST_DDL_BY COMMENT LOCATION "
       "FILE_FORMAT_NAME FILE_FORMAT_TYPE"},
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
       list_functions},
      {"INFORMATION_SCHEMA_CATALOG_NAME", "", "CATALOG_NAME", catalog_name},
      {"LOAD_HISTORY", "TABLE",
       std::string("SCHEMA_NAME FILE_NAME *_NAME LAST_LOAD_TIME:time ").append(kLoadOutcomeColumns), list_loads},
      {"OBJECT_PRIVILEGES", "OBJECT",
       "GRANTOR GRANTEE GRANTED_TO *_CATALOG *_SCHEMA *_NAME *_TYPE PRIVILEGE_TYPE IS_GRANTABLE CREATED:time",
       object_privileges},
      {"PACKAGES", "", "PACKAGE_NAME VERSION LANGUAGE RUNTIME_VERSION", packages},
      {"PROCEDURES", "PROCEDURE",
       "*_CATALOG *_SCHEMA *_NAME *_OWNER ARGUMENT_SIGNATURE DATA_TYPE CHARACTER_MAXIMUM_LENGTH:number "
       "CHARACTER_OCTET_LENGTH:number NUMERIC_PRECISION:number NUMERIC_PRECISION_RADIX:number NUMERIC_SCALE:number "
       "*_LANGUAGE *_DEFINITION CREATED:time LAST_ALTERED:time COMMENT",
       list_procedures},
      {"REFERENTIAL_CONSTRAINTS", "",
       "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME UNIQUE_CONSTRAINT_CATALOG "
       "UNIQUE_CONSTRAINT_SCHEMA UNIQUE_CONSTRAINT_NAME MATCH_OPTION UPDATE_RULE DELETE_RULE COMMENT "
       "CREATED:time LAST_ALTERED:time",
       referential_constraints},
      {"SCHEMATA", "SCHEMA",
       "CATALOG_NAME *_NAME *_OWNER IS_TRANSIENT IS_MANAGED_ACCESS RETENTION_TIME:number "
       "DEFAULT_CHARACTER_SET_CATALOG "
       "DEFAULT_CHARACTER_SET_SCHEMA DEFAULT_CHARACTER_SET_NAME SQL_PATH CREATED:time LAST_ALTERED:time COMMENT "
       "OWNER_ROLE_TYPE",
       list_schemata},
      {"SEQUENCES", "SEQUENCE",
       "*_CATALOG *_SCHEMA *_NAME *_OWNER DATA_TYPE NUMERIC_PRECISION:number NUMERIC_PRECISION_RADIX:number "
       "NUMERIC_SCALE:number "
       "START_VALUE MINIMUM_VALUE MAXIMUM_VALUE NEXT_VALUE INCREMENT CYCLE_OPTION CREATED:time LAST_ALTERED:time "
       "ORDERED "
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
       list_tables},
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
       list_views},
  };
  return kViews;
}

bind::Table information_schema_view(const Subject& reader, ObjectId database, const sql::Name& name) {
  const BuiltInView& view = view_named(information_views(), bind::kInformationSchema, name);
  const auto* stored = reader.catalog().get<catalog::Database>(database);
  const std::string home = stored != nullptr ? stored->name : bind::kSystemDatabase;
  const catalog::Catalog catalog = with_built_ins(reader.names, home);
  const bind::Names names(catalog, reader.names.path(), "SELECT");
  const Subject subject{reader.state, reader.statement, reader.logs, names, catalog.find_database(home)};
  return view.table(&subject);
}

}  // namespace firn::introspection
