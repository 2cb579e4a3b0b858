#include "execution/environment.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/join.h"
#include "catalog/role_keys.h"
#include "delta/ties.h"
#include "execution/binds/bind_columns.h"
#include "execution/built_ins.h"
#include "execution/result_pages.h"
#include "refresh/materialized_views.h"
#include "sql/lexer.h"
#include "types/json.h"

namespace firn::execution {
namespace {

/// RESULT_SCAN takes a query id, or an index as LAST_QUERY_ID does.
bind::Table scan_result(const SessionState& state, const Value& argument) {
  constexpr std::size_t kMostBytes = std::size_t{16} << 20U;
  const ResultRef found = state.result_of(is_null(argument) ? "-1" : std::get<std::string>(argument));
  const Result& result = *found;
  bind::Table table{.rows = result.rows};
  if (result.pages && result.pages->bytes() > kMostBytes) {
    throw sql::unsupported("RESULT_SCAN of more than 16 MiB, other than as SELECT * FROM TABLE(RESULT_SCAN('id'))");
  }
  for (std::size_t i = 0; result.pages && i < result.pages->pages().size(); ++i) {
    result.pages->read(i).append_to(table.rows, result.types());
  }
  for (const ResultColumn& column : result.columns) {
    table.names.push_back(column.name);
    table.types.push_back(column.type);
  }
  return table;
}

std::string roles_in_session(const SessionState& state) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  return bind::granted_roles(*catalog, state.active_roles(*catalog));
}

std::string database_roles_in_session(const SessionState& state) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  return bind::granted_database_roles(*catalog, state.active_roles(*catalog));
}

std::string available_roles(const SessionState& state) {
  if (state.context.user == kTaskUser) return "[]";  // A task runs for no user.
  const catalog::CatalogRef catalog = state.services.store.catalog();
  std::vector<std::string> names;
  for (const catalog::Role* role : catalog->all<catalog::Role>()) {
    if (state.may_use_role(*catalog, role->name)) names.push_back(json::string(role->name));
  }
  std::ranges::sort(names);
  return json::array(names);
}

std::string secondary_roles(const SessionState& state) {
  const auto listed = [](const std::vector<std::string>& roles) {
    return json::string(join_text(roles, ",", [](const std::string& role) { return role; }));
  };
  std::vector<std::string> active = state.active_roles(*state.services.store.catalog());
  std::erase(active, state.context.role);
  std::erase_if(active, catalog::is_database_role);
  return json::object({{"roles", listed(active)},
                       {"value", state.all_secondary_roles ? json::string("ALL") : listed(state.secondary_roles)}});
}

}  // namespace

Value StatementEnvironment::context_value(std::string_view function, Location /*location*/) const {
  const auto name_or_null = [](const std::string& name) { return name.empty() ? Value{} : Value{name}; };
  if (function == "CURRENT_WAREHOUSE") return name_or_null(state_.context.warehouse);
  if (function == "CURRENT_ROLE") return name_or_null(state_.context.role);
  if (function == "IS_ROLE_IN_SESSION") return roles_in_session(state_);
  if (function == "IS_DATABASE_ROLE_IN_SESSION") return database_roles_in_session(state_);
  if (function == "CURRENT_AVAILABLE_ROLES") return available_roles(state_);
  if (function == "CURRENT_SECONDARY_ROLES") return secondary_roles(state_);
  if (function == "CURRENT_USER") return state_.calling_user.value_or(state_.user_name());
  if (function == "CURRENT_SESSION") return std::to_string(raw(state_.id));
  return bind::installation_value(function);
}

Value StatementEnvironment::query_id(std::int64_t index, Location /*location*/) const {
  return state_.history->query_id(index);
}

Value StatementEnvironment::session_value(std::string_view function, const Row& args, Location location) {
  if (function == "GETVARIABLE") {
    const auto found = state_.variables.find(std::get<std::string>(args.at(0)));
    if (found == state_.variables.end() || is_null(found->second.value)) return {};
    return output_text(found->second.value, found->second.type, time_zone(), conventions());
  }
  if (state_.request->describe_only && function.starts_with("SYSTEM$")) return {};
  if (function == "SYSTEM$WAIT") {
    if (wait_ == nullptr) throw sql::unsupported("SYSTEM$WAIT outside SELECT and CALL", location);
    *wait_ += Duration(as_int64(args.at(0)));
    return {};
  }
  return state_.services.built_ins.system_function(state_, statement_, function, args);
}

plan::ExprRef StatementEnvironment::variable(const sql::Identifier& name) const {
  if (BindColumns* columns = state_.request->columns; columns != nullptr && columns->has(name))
    return columns->column_of(name);
  const Variable& found = state_.variable(name);
  return plan::literal(found.value, found.type);
}

plan::ExprRef StatementEnvironment::script_variable(const sql::Name& name) const {
  const Request& request = *state_.request;
  const Variable* found = request.takes_bare_names ? request.script->find(name.parts) : nullptr;
  return found != nullptr ? plan::literal(found->value, found->type) : nullptr;
}

bind::TableFunction StatementEnvironment::table_function(const sql::Name& name) const {
  if (name.parts.size() == 1 && name.last() == "RESULT_SCAN") {
    return {{{"QUERY_ID", Type::varchar()}}, [this](const Row& args) { return scan_result(state_, args[0]); }};
  }
  auto function = state_.services.built_ins.table_function(state_, statement_, name.last());
  if (name.last() == "INFER_SCHEMA") return std::move(function).value();
  if (!function) {
    throw bind::unknown_table_function(name, {"RESULT_SCAN", "DYNAMIC_TABLES", "DYNAMIC_TABLE_REFRESH_HISTORY",
                                              "DYNAMIC_TABLE_GRAPH_HISTORY", "TASK_HISTORY"});
  }
  const sql::Name schema = bind::container_of(name);
  if ((schema.parts.empty() ? state_.context.schema : schema.last()) != "INFORMATION_SCHEMA") {
    throw compilation_error(
        errc::kUnknownFunction,
        fmt::format("Invalid identifier {}\nDid you mean 'INFORMATION_SCHEMA.{}'?", bind::display(name), name.last()),
        name.location);
  }
  if (schema.parts.size() > 1 && schema.parts.front() != bind::kSystemDatabase) {
    std::ignore = state_.names(statement_.catalog(), "SELECT").database(bind::container_of(schema));
  }
  return *std::move(function);
}

bind::FileRows StatementEnvironment::staged_files(const bind::Names& names, const sql::StageTable& table) {
  return state_.services.built_ins.staged_files(state_, statement_, names, table);
}

bind::Past& StatementEnvironment::past(std::string_view /*purpose*/, Location /*location*/) {
  // What is bound from here on may be read as of another time, for which the stored rows are not valid.
  behind_ = nullptr;
  return past_;
}

plan::PlanRef StatementEnvironment::materialized_rows(const catalog::Relation& view, const plan::PlanRef& query) {
  if (behind_ == nullptr) return query;
  const refresh::Materialized found =
      refresh::find_materialized(state_.services.store, state_.services.dynamic_tables, statement_, view, query);
  if (found.is_behind) behind_->insert(view.id);
  return found.rows ? found.rows : query;
}

void StatementEnvironment::redact(const bind::Redaction& redaction) {
  is_redacted_ = true;
  statement_.redact(redaction);
}

bind::Table StatementEnvironment::information_view(ObjectId database, SessionId session, const sql::Name& name) const {
  bind::SearchPath path = state_.names(statement_.catalog(), "SELECT").path();
  path.session = session;
  return state_.services.built_ins.information_view(state_, statement_,
                                                    {statement_.catalog(), std::move(path), "SELECT"}, database, name);
}

bind::Table StatementEnvironment::usage_view(const bind::Names& names, const sql::Name& name) const {
  return state_.services.built_ins.usage_view(state_, statement_, names, name);
}

std::vector<Row> StatementEnvironment::evaluate(const plan::PlanRef& plan, std::string_view /*purpose*/,
                                                Location /*location*/) {
  return statement_.fetch_all(delta::break_ties(plan));
}

}  // namespace firn::execution
