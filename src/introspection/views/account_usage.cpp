#include "introspection/views/account_usage.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/words.h"
#include "introspection/alert_history.h"
#include "introspection/copy_history.h"
#include "introspection/pipe_views.h"
#include "introspection/query_history.h"
#include "introspection/refresh_history.h"
#include "introspection/task_history.h"
#include "introspection/views/access_history.h"
#include "introspection/views/catalog_views.h"
#include "introspection/views/policy_views.h"
#include "introspection/views/resource_views.h"
#include "introspection/views/security_views.h"
#include "introspection/views/tag_views.h"

namespace firn::introspection {

using namespace execution;

namespace {

constexpr std::string_view kObjectViewer = "OBJECT_VIEWER";
constexpr std::string_view kUsageViewer = "USAGE_VIEWER";
constexpr std::string_view kGovernanceViewer = "GOVERNANCE_VIEWER";
constexpr std::string_view kSecurityViewer = "SECURITY_VIEWER";

constexpr const char* kPolicyColumns =
    "*_NAME *_ID:number *_SCHEMA_ID:number *_SCHEMA *_CATALOG_ID:number *_CATALOG *_OWNER *_SIGNATURE "
    "*_RETURN_TYPE *_BODY *_COMMENT:variant CREATED:time LAST_ALTERED:time DELETED:time OWNER_ROLE_TYPE "
    "OPTIONS:variant";

void list_refreshes(const Subject& subject, Listing& rows) { rows = Listing(all_refreshes(subject.state)); }

void list_queries(const Subject& subject, Listing& rows) {
  rows = Listing(all_queries(subject.state, subject.logs.queries));
}

}  // namespace

std::span<const BuiltInView> usage_views() {
  static const std::vector<BuiltInView> kViews{
      {"ACCESS_HISTORY", "",
       "QUERY_ID QUERY_START_TIME:time USER_NAME DIRECT_OBJECTS_ACCESSED:array BASE_OBJECTS_ACCESSED:array "
       "OBJECTS_MODIFIED:array OBJECT_MODIFIED_BY_DDL:object POLICIES_REFERENCED:array PARENT_QUERY_ID "
       "ROOT_QUERY_ID EVENT_SOURCE ADDITIONAL_PROPERTIES:variant INVOKER_IDENTITY:variant AGENTS_INFO:array",
       list_accesses, kGovernanceViewer},
      {"ALERT_HISTORY", "",
       "NAME DATABASE_NAME SCHEMA_NAME ACTION ACTION_QUERY_ID CONDITION CONDITION_QUERY_ID ERROR_CODE:number "
       "ERROR_MESSAGE STATE SCHEDULED_TIME:time COMPLETED_TIME:time DATABASE_ID:number SCHEMA_ID:number "
       "SCHEDULED_FROM RUNBOOK WAS_AUTO_SUSPENDED:boolean CONFIG",
       list_alert_runs, kUsageViewer},
      {"AUTOMATIC_CLUSTERING_HISTORY", "",
       "START_TIME:time END_TIME:time CREDITS_USED:seconds NUM_BYTES_RECLUSTERED:number "
       "NUM_ROWS_RECLUSTERED:number TABLE_ID:number TABLE_NAME SCHEMA_ID:number SCHEMA_NAME "
       "DATABASE_ID:number DATABASE_NAME INSTANCE_ID:number VERSION",
       nullptr, kUsageViewer},
      {"COLUMNS", "TABLE",
       "COLUMN_ID:number COLUMN_NAME *_ID:number *_NAME *_SCHEMA_ID:number *_SCHEMA *_CATALOG_ID:number "
       "*_CATALOG ORDINAL_POSITION:number COLUMN_DEFAULT IS_NULLABLE DATA_TYPE "
       "CHARACTER_MAXIMUM_LENGTH:number CHARACTER_OCTET_LENGTH:number NUMERIC_PRECISION:number "
       "NUMERIC_PRECISION_RADIX:number NUMERIC_SCALE:number DATETIME_PRECISION:number INTERVAL_TYPE "
       "INTERVAL_PRECISION CHARACTER_SET_CATALOG CHARACTER_SET_SCHEMA CHARACTER_SET_NAME COLLATION_CATALOG "
       "COLLATION_SCHEMA COLLATION_NAME DOMAIN_CATALOG DOMAIN_SCHEMA DOMAIN_NAME UDT_CATALOG UDT_SCHEMA "
       "UDT_NAME SCOPE_CATALOG SCOPE_SCHEMA SCOPE_NAME MAXIMUM_CARDINALITY DTD_IDENTIFIER "
       "IS_SELF_REFERENCING IS_IDENTITY IDENTITY_GENERATION IDENTITY_START IDENTITY_INCREMENT "
       "IDENTITY_MAXIMUM IDENTITY_MINIMUM IDENTITY_CYCLE IDENTITY_ORDERED SCHEMA_EVOLUTION_RECORD COMMENT "
       "DELETED:time DATA_TYPE_ALIAS EXPRESSION KIND",
       list_table_columns, kObjectViewer},
      {"DATABASES", "DATABASE",
       "*_ID:number *_NAME *_OWNER IS_TRANSIENT COMMENT CREATED:time LAST_ALTERED:time DELETED:time "
       "RETENTION_TIME:number RESOURCE_GROUP TYPE OWNER_ROLE_TYPE OBJECT_VISIBILITY:object",
       list_databases, kObjectViewer},
      {"DATABASE_STORAGE_USAGE_HISTORY", "",
       "USAGE_DATE:date DATABASE_ID:number DATABASE_NAME DELETED:time AVERAGE_DATABASE_BYTES:float "
       "AVERAGE_FAILSAFE_BYTES:float AVERAGE_HYBRID_TABLE_STORAGE_BYTES:float "
       "AVERAGE_ARCHIVE_STORAGE_COOL_BYTES:float AVERAGE_ARCHIVE_STORAGE_COLD_BYTES:float "
       "AVERAGE_COOL_FAILSAFE_BYTES:float AVERAGE_COLD_FAILSAFE_BYTES:float",
       list_database_storage, kUsageViewer},
      {"DYNAMIC_TABLE_REFRESH_HISTORY", "", refresh_view_columns(), list_refreshes, kUsageViewer},
      {"FUNCTIONS", "FUNCTION",
       "*_ID:number *_NAME *_SCHEMA_ID:number *_SCHEMA *_CATALOG_ID:number *_CATALOG *_OWNER "
       "ARGUMENT_SIGNATURE DATA_TYPE CHARACTER_MAXIMUM_LENGTH:number CHARACTER_OCTET_LENGTH:number "
       "NUMERIC_PRECISION:number NUMERIC_PRECISION_RADIX:number NUMERIC_SCALE:number *_LANGUAGE *_DEFINITION "
       "VOLATILITY IS_NULL_CALL CREATED:time LAST_ALTERED:time DELETED:time COMMENT IS_EXTERNAL "
       "API_INTEGRATION CONTEXT_HEADERS MAX_BATCH_ROWS:number COMPRESSION PACKAGES RUNTIME_VERSION "
       "INSTALLED_PACKAGES OWNER_ROLE_TYPE IS_MEMOIZABLE IS_DATA_METRIC SECRETS EXTERNAL_ACCESS_INTEGRATIONS "
       "IS_AGGREGATE",
       list_functions, kObjectViewer},
      {"GRANTS_TO_ROLES", "",
       "CREATED_ON:time MODIFIED_ON:time PRIVILEGE GRANTED_ON NAME TABLE_CATALOG TABLE_SCHEMA GRANTED_TO "
       "GRANTEE_NAME GRANT_OPTION:boolean GRANTED_BY DELETED_ON:time GRANTED_BY_ROLE_TYPE OBJECT_INSTANCE",
       list_grants_to_roles, kSecurityViewer},
      {"GRANTS_TO_USERS", "", "CREATED_ON:time DELETED_ON:time EXPIRES_ON:time ROLE GRANTED_TO GRANTEE_NAME GRANTED_BY",
       list_grants_to_users, kSecurityViewer},
      {"LOAD_HISTORY", "TABLE",
       std::string("*_ID:number *_NAME SCHEMA_ID:number SCHEMA_NAME CATALOG_ID:number CATALOG_NAME FILE_NAME "
                   "LAST_LOAD_TIME:time ")
           .append(kLoadOutcomeColumns),
       list_loads, kUsageViewer},
      {"LOGIN_HISTORY", "", std::string("EVENT_ID:number EVENT_TIMESTAMP:time ").append(kLoginColumns), list_logins,
       kSecurityViewer},
      {"MASKING_POLICIES", "POLICY", kPolicyColumns, list_masking_policies, kGovernanceViewer},
      {"PIPE_USAGE_HISTORY", "",
       "PIPE_ID:number PIPE_NAME START_TIME:time END_TIME:time CREDITS_USED:seconds BYTES_INSERTED:float "
       "FILES_INSERTED:variant BYTES_BILLED:number",
       list_pipe_usage, kUsageViewer},
      {"POLICY_REFERENCES", "",
       std::string("POLICY_DB POLICY_SCHEMA POLICY_ID:number ").append(kPolicyReferenceColumns), list_policy_references,
       "GOVERNANCE_VIEWER SECURITY_VIEWER"},
      {"PROCEDURES", "PROCEDURE",
       "*_CATALOG *_SCHEMA *_NAME *_OWNER ARGUMENT_SIGNATURE DATA_TYPE CHARACTER_MAXIMUM_LENGTH:number "
       "CHARACTER_OCTET_LENGTH:number NUMERIC_PRECISION:number NUMERIC_PRECISION_RADIX:number "
       "NUMERIC_SCALE:number *_LANGUAGE *_DEFINITION CREATED:time LAST_ALTERED:time COMMENT DELETED:time "
       "RUNTIME_VERSION PACKAGES INSTALLED_PACKAGES OWNER_ROLE_TYPE *_SCHEMA_ID:number *_CATALOG_ID:number "
       "SECRETS EXTERNAL_ACCESS_INTEGRATIONS",
       list_procedures, kObjectViewer},
      {"QUERY_HISTORY", "", std::string(kQueryColumns), list_queries, kGovernanceViewer},
      {"ROLES", "ROLE",
       "*_ID:number CREATED_ON:time DELETED_ON:time NAME COMMENT OWNER ROLE_TYPE ROLE_DATABASE_NAME "
       "ROLE_INSTANCE_ID:number OWNER_ROLE_TYPE IS_FROM_ORGANIZATION_USER_GROUP:boolean",
       list_roles, kSecurityViewer},
      {"ROW_ACCESS_POLICIES", "POLICY", kPolicyColumns, list_row_access_policies, kGovernanceViewer},
      {"SCHEMATA", "SCHEMA",
       "*_ID:number *_NAME CATALOG_ID:number CATALOG_NAME *_OWNER RETENTION_TIME:number IS_TRANSIENT "
       "IS_MANAGED_ACCESS DEFAULT_CHARACTER_SET_CATALOG DEFAULT_CHARACTER_SET_SCHEMA "
       "DEFAULT_CHARACTER_SET_NAME SQL_PATH COMMENT CREATED:time LAST_ALTERED:time DELETED:time "
       "OWNER_ROLE_TYPE SCHEMA_TYPE VERSION_NAME VERSIONED_SCHEMA_ID:number OBJECT_VISIBILITY:object",
       list_schemata, kObjectViewer},
      {"SEARCH_OPTIMIZATION_HISTORY", "",
       "START_TIME:time END_TIME:time CREDITS_USED:seconds INDEX_ID:number INDEX_NAME INDEX_TYPE "
       "BASE_TABLE_ID:number BASE_TABLE_NAME SCHEMA_ID:number SCHEMA_NAME DATABASE_ID:number DATABASE_NAME "
       "TABLE_ID:number TABLE_NAME",
       nullptr, kUsageViewer},
      {"TABLES", "TABLE",
       "*_ID:number *_NAME *_SCHEMA_ID:number *_SCHEMA *_CATALOG_ID:number *_CATALOG *_OWNER TABLE_TYPE "
       "IS_TRANSIENT CLUSTERING_KEY ROW_COUNT:number BYTES:number RETENTION_TIME:number "
       "SELF_REFERENCING_COLUMN_NAME REFERENCE_GENERATION USER_DEFINED_TYPE_CATALOG USER_DEFINED_TYPE_SCHEMA "
       "USER_DEFINED_TYPE_NAME IS_INSERTABLE_INTO IS_TYPED COMMIT_ACTION CREATED:time LAST_ALTERED:time "
       "LAST_DDL:time LAST_DDL_BY DELETED:time AUTO_CLUSTERING_ON COMMENT OWNER_ROLE_TYPE INSTANCE_ID:number "
       "IS_ICEBERG IS_DYNAMIC IS_HYBRID ARCHIVE_STORAGE_COOL_ROW_COUNT:number "
       "ARCHIVE_STORAGE_COOL_BYTES:number ARCHIVE_STORAGE_COLD_ROW_COUNT:number "
       "ARCHIVE_STORAGE_COLD_BYTES:number",
       list_tables, kObjectViewer},
      {"TABLE_STORAGE_METRICS", "",
       "ID:number TABLE_NAME TABLE_SCHEMA_ID:number TABLE_SCHEMA TABLE_CATALOG_ID:number TABLE_CATALOG "
       "CLONE_GROUP_ID:number IS_TRANSIENT ACTIVE_BYTES:number TIME_TRAVEL_BYTES:number "
       "FAILSAFE_BYTES:number RETAINED_FOR_CLONE_BYTES:number DELETED:boolean TABLE_CREATED:time "
       "TABLE_DROPPED:time TABLE_ENTERED_FAILSAFE:time SCHEMA_CREATED:time SCHEMA_DROPPED:time "
       "CATALOG_CREATED:time CATALOG_DROPPED:time COMMENT ROW_COUNT:number REFRESH_STATE_BYTES:number",
       list_table_storage, kUsageViewer},
      {"TAGS", "TAG",
       "*_ID:number *_NAME *_SCHEMA_ID:number *_SCHEMA *_DATABASE_ID:number *_DATABASE *_OWNER "
       "*_COMMENT:variant CREATED:time LAST_ALTERED:time DELETED:time ALLOWED_VALUES:variant OWNER_ROLE_TYPE "
       "PROPAGATE ON_CONFLICT",
       list_tags, "OBJECT_VIEWER GOVERNANCE_VIEWER"},
      {"TAG_REFERENCES", "",
       "TAG_DATABASE TAG_SCHEMA TAG_ID:number TAG_NAME TAG_VALUE OBJECT_DATABASE OBJECT_SCHEMA "
       "OBJECT_ID:number OBJECT_NAME OBJECT_DELETED:time DOMAIN COLUMN_ID:number COLUMN_NAME APPLY_METHOD",
       list_tag_references, kGovernanceViewer},
      {"TASK_HISTORY", "",
       "NAME QUERY_TEXT CONDITION_TEXT SCHEMA_NAME TASK_SCHEMA_ID:number DATABASE_NAME "
       "TASK_DATABASE_ID:number SCHEDULED_TIME:time COMPLETED_TIME:time STATE RETURN_VALUE QUERY_ID "
       "QUERY_START_TIME:time ERROR_CODE ERROR_MESSAGE GRAPH_VERSION:number RUN_ID:number ROOT_TASK_ID "
       "SCHEDULED_FROM ATTEMPT_NUMBER:number INSTANCE_ID:number CONFIG QUERY_HASH QUERY_HASH_VERSION:number "
       "QUERY_PARAMETERIZED_HASH QUERY_PARAMETERIZED_HASH_VERSION:number GRAPH_RUN_GROUP_ID "
       "BACKFILL_INFO:object SPCS_JOB_ID:number GRAPH_ID",
       list_task_runs, kUsageViewer},
      {"USERS", "USER",
       "*_ID:number NAME CREATED_ON:time DELETED_ON:time LOGIN_NAME DISPLAY_NAME FIRST_NAME LAST_NAME EMAIL "
       "MUST_CHANGE_PASSWORD:boolean HAS_PASSWORD:boolean COMMENT DISABLED:variant SNOWFLAKE_LOCK:variant "
       "DEFAULT_WAREHOUSE DEFAULT_NAMESPACE DEFAULT_ROLE EXT_AUTHN_DUO:boolean EXT_AUTHN_UID HAS_MFA:boolean "
       "BYPASS_MFA_UNTIL:time LAST_SUCCESS_LOGIN:time EXPIRES_AT:time LOCKED_UNTIL_TIME:time "
       "HAS_RSA_PUBLIC_KEY:boolean PASSWORD_LAST_SET_TIME:time OWNER DEFAULT_SECONDARY_ROLE HAS_PAT:boolean "
       "HAS_WORKLOAD_IDENTITY:boolean TYPE DATABASE_NAME DATABASE_ID:number SCHEMA_NAME SCHEMA_ID:number "
       "IS_FROM_ORGANIZATION_USER:boolean",
       list_users, kSecurityViewer},
      {"VIEWS", "TABLE",
       "*_ID:number *_NAME *_SCHEMA_ID:number *_SCHEMA *_CATALOG_ID:number *_CATALOG *_OWNER VIEW_DEFINITION "
       "CHECK_OPTION IS_UPDATABLE INSERTABLE_INTO IS_SECURE CREATED:time LAST_ALTERED:time LAST_DDL:time "
       "LAST_DDL_BY DELETED:time COMMENT INSTANCE_ID:number OWNER_ROLE_TYPE",
       list_views, kObjectViewer},
      {"WAREHOUSE_LOAD_HISTORY", "",
       "START_TIME:time END_TIME:time WAREHOUSE_ID:number WAREHOUSE_NAME AVG_RUNNING:seconds "
       "AVG_QUEUED_LOAD:seconds AVG_QUEUED_PROVISIONING:seconds AVG_BLOCKED:seconds",
       list_warehouse_load, kUsageViewer},
      {"WAREHOUSE_METERING_HISTORY", "",
       "START_TIME:time END_TIME:time WAREHOUSE_ID:number WAREHOUSE_NAME CREDITS_USED:seconds "
       "CREDITS_USED_COMPUTE:seconds CREDITS_USED_CLOUD_SERVICES:seconds "
       "CREDITS_ATTRIBUTED_COMPUTE_QUERIES:seconds REFRESH_COUNT:number REFRESH_SECONDS:seconds "
       "QUERY_COUNT:number QUERY_SECONDS:seconds",
       list_warehouse_metering, kUsageViewer},
  };
  return kViews;
}

bool may_read(const bind::Names& names, const BuiltInView& view) {
  const catalog::Account& account = account_of(names.catalog());
  return names.access().allows(account, "IMPORTED PRIVILEGES") ||
         std::ranges::any_of(split_words(view.readers), [&](std::string_view role) {
           return names.access().allows(account, fmt::format("DATABASE ROLE SNOWFLAKE.{}", role));
         });
}

bind::Table account_usage_view(const Subject& subject, const sql::Name& name) {
  const BuiltInView& view = view_named(usage_views(), bind::kAccountUsage, name);
  if (may_read(subject.names, view)) return view.table(&subject);
  throw compilation_error(
      errc::kNoSuchObject,
      fmt::format("Schema 'SNOWFLAKE.ACCOUNT_USAGE' does not exist or not authorized.\nIt takes ACCOUNTADMIN, IMPORTED "
                  "PRIVILEGES ON DATABASE SNOWFLAKE, or the DATABASE ROLE SNOWFLAKE.{}.",
                  join_text(split_words(view.readers), " or SNOWFLAKE.")),
      name.location);
}

}  // namespace firn::introspection
