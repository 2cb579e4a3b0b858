#include "introspection/built_in_objects.h"

#include "ingest/infer_schema.h"
#include "ingest/stage_query.h"
#include "introspection/alert_history.h"
#include "introspection/copy_history.h"
#include "introspection/empty_histories.h"
#include "introspection/health/dynamic_table_status.h"
#include "introspection/health/health_function.h"
#include "introspection/monitoring.h"
#include "introspection/pipe_views.h"
#include "introspection/query_history.h"
#include "introspection/refresh_history.h"
#include "introspection/sessions.h"
#include "introspection/system_functions.h"
#include "introspection/task_history.h"
#include "introspection/views/account_usage.h"
#include "introspection/views/information_schema.h"
#include "introspection/views/policy_views.h"
#include "introspection/views/resource_views.h"
#include "introspection/views/security_views.h"
#include "introspection/views/tag_views.h"

namespace firn::introspection {

using namespace execution;

std::optional<bind::TableFunction> BuiltInObjects::table_function(const SessionState& state,
                                                                  storage::Statement& statement,
                                                                  std::string_view name) const {
  if (name == "INFER_SCHEMA") return ingest::infer_schema_function(state, statement);
  if (name == "COPY_HISTORY") return copy_history_function(state, statement);
  if (auto function = pipe_function(state, statement, name)) return function;
  if (name == "DYNAMIC_TABLES") return dynamic_tables_function(state);
  if (name == "DYNAMIC_TABLE_GRAPH_HISTORY") return graph_history_function(state);
  if (name == "DYNAMIC_TABLE_REFRESH_HISTORY" || (name == "REFRESH_HISTORY" && !state.services.strict))
    return refresh_history_function(state);
  if (name == "TASK_HISTORY") return task_history_function(state);
  if (name == "ALERT_HISTORY") return alert_history_function(state);
  if (name == "NOTIFICATION_HISTORY") return notification_history_function(state);
  if (name == "HEALTH" && shows_extensions(state)) return health_function(state);
  if (name == "PIPELINE_GRAPH" && shows_extensions(state)) return pipeline_graph_function(state, view_inputs_);
  if (name == "RUNNING_STATEMENTS" && shows_extensions(state)) return running_statements_function(state);
  if (name == "TASK_DEPENDENTS") return task_dependents_function(state);
  if (name == "LOGIN_HISTORY" || name == "LOGIN_HISTORY_BY_USER")
    return login_history_function(state, logs_.logins, name.ends_with("USER"));
  if (name == "TAG_REFERENCES" || name == "TAG_REFERENCES_ALL_COLUMNS")
    return tag_references_function(state, name.ends_with("COLUMNS"));
  if (name == "POLICY_REFERENCES") return policy_references_function(state);
  if (name == "WAREHOUSE_METERING_HISTORY") return warehouse_metering_function(state, logs_.meter);
  if (auto function = empty_history_function(name)) return function;
  return query_history_function(state, logs_.queries, name);
}

Value BuiltInObjects::system_function(const SessionState& state, storage::Statement& statement, std::string_view name,
                                      const Row& args) const {
  return introspection::system_function(state, statement, name, args);
}

bind::Table BuiltInObjects::information_view(const SessionState& state, storage::Statement& statement,
                                             const bind::Names& names, ObjectId database, const sql::Name& name) const {
  return information_schema_view({state, statement, logs_, names}, database, name);
}

bind::Table BuiltInObjects::usage_view(const SessionState& state, storage::Statement& statement,
                                       const bind::Names& names, const sql::Name& name) const {
  return account_usage_view({state, statement, logs_, names}, name);
}

bind::FileRows BuiltInObjects::staged_files(const SessionState& state, storage::Statement& statement,
                                            const bind::Names& names, const sql::StageTable& table) const {
  return ingest::query_stage(state, statement, names, table);
}

}  // namespace firn::introspection
