#include "introspection/query_history.h"

#include <re2/re2.h>

#include "introspection/logs/query_log.h"
#include "introspection/monitoring.h"
#include "introspection/refresh_history.h"
#include "refresh/explain/disclosure.h"
#include "sql/parser.h"
#include "sql/secrets.h"

namespace firn::introspection {

using namespace execution;

namespace {

QueryRecord as_query(const refresh::RefreshRecord& refresh) {
  const Instant start = refresh.start.value_or(refresh.data_timestamp);
  return {.id = refresh.query_id,
          .text = "ALTER DYNAMIC TABLE " + refresh.name.qualified + " REFRESH",
          .type = "REFRESH_DYNAMIC_TABLE_AT_REFRESH_VERSION",
          .user = kTaskUser,
          .database = refresh.name.database,
          .schema = refresh.name.schema,
          .warehouse = refresh.warehouse,
          .start = start,
          .end = refresh.end.value_or(start),
          .elapsed = refresh.time_spent(),
          .error_number = refresh.error_number,
          .error = refresh.message,
          .inserted = refresh.rows_inserted,
          .deleted = refresh.rows_deleted};
}

/// Whether the session's user ran the statement. An earlier user of the same name counts as another user.
bool is_own(const SessionState& state, const catalog::Catalog& catalog, const QueryRecord& record) {
  // The user's other sessions may have had more roles than a restricted token has.
  if (state.context.login.is_restricted() && record.session != state.id) return false;
  const auto* user = catalog.find<catalog::User>({}, state.user_name());
  if (user == nullptr) return false;
  if (record.user_id != ObjectId{}) return record.user_id == user->id;
  return record.user == user->name && record.start >= user->created_on;
}

/// Hides the data in another user's error, and the body of a secure object. The right to monitor does not cover those.
void withhold_data(QueryRecord& record) {
  if (const ErrorCode code{record.error_number}; code.may_quote_data()) record.error = refresh::withheld_message(code);
  // The text decides, since the definition may be in a string, in a task, or in a statement that could not be read.
  static const RE2 kSecureDefinition(R"((?is)^(.*?(?:\b|\\[nrt])SECURE)\b.*\b(?:VIEW|FUNCTION)\b)");
  std::string start;
  if (!RE2::PartialMatch(record.text, kSecureDefinition, &start)) return;
  record.text = sql::withheld_from(record.text, start.size());
  if (!record.error.empty()) record.error = "[withheld]";
}

/// Lists the records. `failure` is the status of a failed one, which differs between the view and the functions.
bind::Table listed(const catalog::Catalog& catalog, const std::vector<QueryRecord>& records, const char* failure) {
  Listing rows(kQueryColumns);
  for (const QueryRecord& record : records) {
    const bool failed = record.error_number != 0;
    const catalog::Warehouse* warehouse = catalog.find_warehouse(record.warehouse);
    const std::int64_t elapsed = std::chrono::round<std::chrono::milliseconds>(record.elapsed).count();
    const catalog::Database* database = catalog.find_database(record.database);
    const auto* user = catalog.find<catalog::User>({}, record.user);
    const bool has_type = user != nullptr && user->created_on <= record.end && user->properties.contains("TYPE");
    const auto id_of = [&](const catalog::Object* object) {
      return object != nullptr && object->created_on <= record.end ? std::optional(raw(object->id)) : std::nullopt;
    };
    rows.add({{"QUERY_ID", record.id},
              {"WAREHOUSE_ID", id_of(warehouse)},
              {"DATABASE_ID", id_of(database)},
              {"SCHEMA_ID", id_of(database != nullptr ? catalog.find_schema(database->id, record.schema) : nullptr)},
              {"QUERY_TEXT", record.text},
              {"DATABASE_NAME", unless_empty(record.database)},
              {"SCHEMA_NAME", unless_empty(record.schema)},
              {"QUERY_TYPE", record.type},
              {"SESSION_ID", raw(record.session)},
              {"USER_NAME", record.user},
              {"ROLE_NAME", unless_empty(record.role)},
              {"WAREHOUSE_NAME", unless_empty(record.warehouse)},
              {"WAREHOUSE_SIZE", unless_empty(warehouse != nullptr ? warehouse->size : "")},
              {"WAREHOUSE_TYPE", unless_empty(record.warehouse.empty() ? "" : "STANDARD")},
              {"QUERY_TAG", record.tag},
              {"EXECUTION_STATUS", failed ? failure : "SUCCESS"},
              {"ERROR_CODE", unless_empty(failed ? ErrorCode{record.error_number}.text() : "")},
              {"ERROR_MESSAGE", unless_empty(record.error)},
              {"START_TIME", record.start},
              {"END_TIME", record.end},
              {"TOTAL_ELAPSED_TIME", elapsed},
              {"EXECUTION_TIME", elapsed},
              {"ROWS_PRODUCED", record.produced},
              {"ROWS_WRITTEN_TO_RESULT", record.produced},
              {"ROLE_TYPE", unless_empty(record.role.empty() ? "" : "ROLE")},
              {"USER_TYPE", unless_empty(has_type ? user->properties.at("TYPE") : "")},
              {"ROWS_INSERTED", record.inserted},
              {"ROWS_UPDATED", record.updated},
              {"ROWS_DELETED", record.deleted},
              {"CREDITS_USED_CLOUD_SERVICES", 0},
              {"IS_CLIENT_GENERATED_STATEMENT", Flag{record.tag == kConsoleTag}}});
  }
  return rows.take();
}

using Test = std::function<bool(const QueryRecord&)>;

/// The last four arguments are the same in all the functions. A user sees their own statements, and all those in a
/// warehouse that they may monitor.
bind::Table select_queries(const SessionState& state, const QueryLog& log, const Row& args, const Test& wanted) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const catalog::Access access = state.names(*catalog, "SELECT").access();
  const auto common = std::span(args).last<4>();
  const Instant from = instant_argument(common[0]).value_or(state.services.store.now() - kHistoryKept);
  const Instant to = instant_argument(common[1]).value_or(Instant::max());
  const bool with_generated = common[3] == Value(true);
  std::vector<QueryRecord> records = logged_queries(state, log);
  std::erase_if(records, [&](const QueryRecord& record) {
    const catalog::Warehouse* warehouse = catalog->find_warehouse(record.warehouse);
    const bool shown = is_own(state, *catalog, record) || access.has_role(catalog::kAccountAdmin) ||
                       (warehouse != nullptr && access.allows(*warehouse, "MONITOR"));
    return !shown || record.end < from || record.end > to || (record.tag == kConsoleTag && !with_generated) ||
           !wanted(record);
  });
  std::ranges::stable_sort(records, std::greater{}, &QueryRecord::end);
  records.resize(std::min(records.size(), limit_argument(common[2])));
  return listed(*catalog, records, "FAILED_WITH_ERROR");
}

std::string name_or(const Value& argument, const std::string& otherwise) {
  return is_null(argument) ? otherwise : sql::parse_name(std::get<std::string>(argument)).last();
}

}  // namespace

std::vector<QueryRecord> logged_queries(const SessionState& state, const QueryLog& log) {
  constexpr std::size_t kMostRefreshes = 10'000;
  std::vector<QueryRecord> all = log.records();
  const catalog::CatalogRef catalog = state.services.store.catalog();
  if (!state.names(*catalog, "SELECT").access().manages_grants()) {
    for (QueryRecord& record : all) {
      if (!is_own(state, *catalog, record)) withhold_data(record);
    }
  }
  const refresh::HistoryFilter filter{
      Instant::min(), Instant::max(), kMostRefreshes, [](const refresh::RefreshRecord& record) {
        return record.end && !record.warehouse.empty() && record.action != refresh::RefreshAction::NoData;
      }};
  for (const refresh::RefreshRecord& refresh : refreshes_for(state, filter)) all.push_back(as_query(refresh));
  std::ranges::stable_sort(all, std::greater{}, &QueryRecord::start);
  return all;
}

bind::Table all_queries(const SessionState& state, const QueryLog& log) {
  return listed(*state.services.store.catalog(), logged_queries(state, log), "FAIL");
}

std::optional<bind::TableFunction> query_history_function(const SessionState& state, const QueryLog& log,
                                                          std::string_view name) {
  const auto function = [&state, &log](std::vector<bind::Parameter> parameters,
                                       std::function<bool(const QueryRecord&, const Value&)> test) {
    parameters.insert(parameters.end(), {{"END_TIME_RANGE_START", Type::timestamp_ltz()},
                                         {"END_TIME_RANGE_END", Type::timestamp_ltz()},
                                         {"RESULT_LIMIT", Type::number()},
                                         {"INCLUDE_CLIENT_GENERATED_STATEMENT", Type::boolean()}});
    return bind::TableFunction{std::move(parameters), [&state, &log, test = std::move(test)](const Row& args) {
                                 return select_queries(state, log, args, [&](const QueryRecord& record) {
                                   return test(record, args.front());
                                 });
                               }};
  };
  if (name == "QUERY_HISTORY") return function({}, [](const QueryRecord&, const Value&) { return true; });
  if (name == "QUERY_HISTORY_BY_SESSION") {
    return function({{"SESSION_ID", Type::number()}}, [&state](const QueryRecord& record, const Value& id) {
      return record.session == (is_null(id) ? state.id : SessionId{as_int64(id)});
    });
  }
  if (name == "QUERY_HISTORY_BY_USER") {
    return function({{"USER_NAME", Type::varchar()}}, [&state](const QueryRecord& record, const Value& user) {
      return record.user == name_or(user, state.user_name());
    });
  }
  if (name != "QUERY_HISTORY_BY_WAREHOUSE") return std::nullopt;
  return function({{"WAREHOUSE_NAME", Type::varchar()}}, [&state](const QueryRecord& record, const Value& warehouse) {
    return record.warehouse == name_or(warehouse, state.context.warehouse);
  });
}

}  // namespace firn::introspection
