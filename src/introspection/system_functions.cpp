#include "introspection/system_functions.h"

#include <fmt/core.h>

#include "bind/query.h"
#include "catalog/governance.h"
#include "engine/lake.h"
#include "execution/environment.h"
#include "execution/listing.h"
#include "execution/lookup.h"
#include "execution/stream_state.h"
#include "introspection/pipe_views.h"
#include "introspection/sessions.h"
#include "introspection/task_functions.h"
#include "objects/kinds/tag.h"
#include "objects/kinds/task.h"
#include "objects/listings/ddl_text.h"
#include "plan/build.h"
#include "sql/parser.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::introspection {

using namespace execution;

namespace {

const std::string& text_of(const Value& value) { return std::get<std::string>(value); }

/// Moves the offset past changes that give the stream no row, which would otherwise make it stale in the end.
void skip_empty_changes(storage::Store& store, const catalog::Relation& stream, Instant end) {
  storage::Transaction transaction(store);
  try {
    transaction.lock(stream.id, storage::LockMode::Exclusive, {}, {});
  } catch (const Error&) {
    return;  // A consumer is moving it.
  }
  transaction.run_and_commit({}, [&](storage::Statement& statement) {
    const Instant offset = state_of_stream(store, statement.catalog(), stream).offset;
    const auto has_changed = [&](ObjectId table) {
      const auto unread = store.ledger().version_after(table, offset);
      return unread && unread->committed <= end;
    };
    if (std::ranges::any_of(stream.stream().base_tables, has_changed)) statement.move_offset(stream, end);
  });
}

bool stream_has_data(const SessionState& state, storage::Statement& statement, const sql::Name& name) {
  const bind::Names names = state.names(statement.catalog(), "SELECT");
  const catalog::Relation& stream = relation_of_kind(names, name, sql::ObjectKind::Stream);
  StatementEnvironment environment(state, statement);
  const plan::PlanRef rows = bind::bind_origin(names, environment, stream, std::nullopt);
  if (!plan::is_empty(rows) && !statement.fetch_all(plan::limit(plan::keep(rows, {}), {}, 1)).empty()) return true;
  if (!state.transaction) skip_empty_changes(state.services.store, stream, statement.transaction().start());
  return false;
}

std::string verification_json(const SessionState& state, storage::Statement& statement, const sql::Name& name) {
  const bind::Names names = state.names(statement.catalog(), "SELECT");
  const catalog::Relation& table = relation_of_kind(names, name, sql::ObjectKind::DynamicTable);
  names.access().require(table, "SELECT");
  const refresh::Verification found = state.services.dynamic_tables.verify(table.id, {statement.watch().stop});
  json::Members members{{"result", json::string(name_of(found.outcome))}};
  if (found.data_timestamp) members.emplace_back("data_timestamp", json::string(instant_text(*found.data_timestamp)));
  if (found.outcome == refresh::Verification::Outcome::Unchecked) {
    members.emplace_back("reason", json::string(found.reason));
  } else {
    members.insert(members.end(), {{"rows", json::number(found.rows)},
                                   {"missing", json::number(found.missing)},
                                   {"extra", json::number(found.extra)}});
  }
  return json::object(std::move(members));
}

std::string exposure_json(const SessionState& state, storage::Statement& statement, const sql::Name& name) {
  const bind::Names names = state.names(statement.catalog(), "SELECT");
  const catalog::Relation& table = names.relation(name, "Table");
  names.access().require(table, "SELECT");
  if (!table.has_rows()) throw Error(errc::kInvalidValue, fmt::format("'{}' is not a table.", table.name));
  if (catalog::is_protected(names.catalog(), table))
    throw catalog::not_authorized(fmt::format("'{}' has a policy, which another reader would not apply.", table.name));
  const storage::Store& store = state.services.store;
  statement.state_after(table.id);  // Throws if it is not initialized.
  const storage::Version version = state.services.store.ledger().version_at(table.id, statement.now()).value();
  const engine::Lake* lake = store.engine().lake();
  if (lake == nullptr)
    throw Error(errc::kUnsupported, "Tables are Iceberg tables only in a data directory that was made with --engine.");
  const engine::Exposure found = lake->expose(version.state);
  json::Members columns;
  for (const catalog::Field& field : table.fields) {
    const auto stored = found.columns.find(field.id);
    const bool is_stored = stored != found.columns.end() && !version.constants.contains(field.id);
    columns.emplace_back(field.name, is_stored ? json::string(stored->second) : std::string(json::kNull));
  }
  json::Members members{{"table", json::string(found.table)},
                        {"columns", json::object(std::move(columns))},
                        {"filter", json::string(found.filter)},
                        {"status", json::string("success")}};
  if (table.kind() == catalog::RelationKind::DynamicTable) {
    const refresh::TableName own = refresh::name_in(names.catalog(), table);
    members.emplace_back("view", json::string(lake->view_name({own.database, own.schema, own.name})));
  }
  return json::object(std::move(members));
}

}  // namespace

Value system_function(const SessionState& state, storage::Statement& statement, std::string_view name,
                      const Row& args) {
  if (std::optional<Value> value = task_function(state, name, args)) return *std::move(value);
  if (std::optional<Value> value = session_function(state, statement, name, args)) return *std::move(value);
  if (name == "GET_DDL") {
    return objects::ddl_text(state.names(statement.catalog(), "GET_DDL"), text_of(args[0]), text_of(args[1]),
                             std::get<bool>(args[2]));
  }
  const sql::Name object = sql::parse_name(text_of(args[0]));
  if (name == "SYSTEM$GET_TAG")
    return objects::tag_value(state.names(statement.catalog(), "SELECT"), object, text_of(args[1]), text_of(args[2]));
  if (name == "SYSTEM$GET_TAG_ALLOWED_VALUES")
    return cell_value(objects::allowed_values(state.names(statement.catalog(), "SELECT").object<catalog::Tag>(object)));
  if (name == "SYSTEM$PIPE_STATUS") return pipe_status_json(state, state.names(statement.catalog(), "SELECT"), object);
  if (name == "SYSTEM$STREAM_HAS_DATA") return stream_has_data(state, statement, object);
  if (name == "SYSTEM$VERIFY_DYNAMIC_TABLE") return verification_json(state, statement, object);
  if (name == "SYSTEM$GET_ICEBERG_TABLE_INFORMATION") return exposure_json(state, statement, object);
  objects::resume_task_graph(state, object);
  return std::string("Statement executed successfully.");
}

}  // namespace firn::introspection
