#include "script/foreign_procedures.h"

#include <fmt/format.h>

#include "base/error_text.h"
#include "base/scoped.h"
#include "bind/user_functions.h"
#include "execution/executor.h"
#include "execution/verbs.h"
#include "script/statements.h"
#include "script/worker_files.h"
#include "types/json.h"
#include "workers/values.h"
#include "workers/worker.h"

namespace firn::script {

using namespace execution;

namespace {

bool says(std::string_view message, std::string_view key) { return json::member(message, key) == "true"; }

std::string column_json(const Result& result, std::size_t position, bool with_texts) {
  const ResultColumn& column = result.columns[position];
  std::string cells;
  std::string texts;
  for (const Row& row : result.rows) {
    const char* comma = &row == result.rows.data() ? "" : ",";
    workers::append_value(cells += comma, row[position], column.type);
    if (with_texts)
      texts.append(comma).append(is_null(row[position]) ? "null" : json::string(result.text_of(row, position)));
  }
  return fmt::format(R"({{"name":{},"type":"{}","nullable":{},"cells":[{}],"texts":[{}]}})", json::string(column.name),
                     to_string(column.type), column.nullable, cells, texts);
}

std::string result_json(const Result& result, bool with_texts) {
  std::vector<std::string> columns;
  for (std::size_t i = 0; i < result.columns.size(); ++i) columns.push_back(column_json(result, i, with_texts));
  const std::int64_t count =
      result.kind == Result::Kind::Dml ? result.count_of("number of rows") : std::ssize(result.rows);
  return fmt::format(
      R"({{"id":{},"rows":{},"count":{},"counts":{{"inserted":{},"updated":{},"deleted":{},"duplicates":{}}},"columns":{}}})",
      json::string(result.query_id), result.rows.size(), count, result.count_of("number of rows inserted"),
      result.count_of("number of rows updated"), result.count_of("number of rows deleted"),
      result.count_of("number of multi-joined"), json::array(columns));
}

Bindings bindings_in(std::string_view message, std::string_view time_zone) {
  std::vector<Variable> values;
  for (const std::string_view bind : json::elements(json::member(message, "binds").value_or(json::kNull))) {
    const Type type = sql::parse_type(json::unquote(json::element(bind, 0).value_or(json::kNull)));
    values.push_back({workers::value_from(json::element(bind, 1).value_or(json::kNull), type, time_zone), type});
  }
  return numbered(std::move(values));
}

/// Returns the columns of a query, SHOW or DESCRIBE. Any other statement is not run, and counts as giving a status.
Result describe(const StatementContext& ctx, Request request, const std::string& text) {
  request.describe_only = true;
  const Scoped<const Request*> own_request(ctx.state.request, &request);
  const sql::Statement statement = parse_in_session(ctx.state, {text});
  const Verb verb = verb_of(statement);
  const bool only_reads =
      std::holds_alternative<sql::QueryPtr>(statement.node) || verb == Verb::Show || verb == Verb::Describe;
  return {.columns =
              (only_reads ? ctx.state.services.executor.execute(ctx.state, statement, ctx.watch) : status()).columns};
}

std::string answer(const StatementContext& ctx, std::string_view message, const std::string& text) {
  try {
    const Request request{.bindings = bindings_in(message, ctx.state.parameters.time_zone),
                          .others = ctx.state.request->others};
    if (says(message, "describe")) return result_json(describe(ctx, request, text), false);
    return result_json(*run_child(ctx, request, text), says(message, "texts"));
  } catch (const Error& error) {
    if (error.code() == errc::kCancelled) throw;
    return fmt::format(R"({{"message":{},"code":{},"state":"{}"}})", json::string(without_expression(error).what()),
                       error.code().number, error.code().sqlstate);
  }
}

}  // namespace

Returned run_foreign(const StatementContext& ctx, const std::string& name, const catalog::Overload& overload,
                     const std::vector<Variable>& arguments) {
  workers::Worker worker(bind::code_of(name, overload, workers::Code::Kind::Procedure, ctx.state.parameters.time_zone),
                         ctx.store().stage_folders().root(), ctx.watch.stop);
  const Scoped<std::shared_ptr<ClientFiles>> own_files(ctx.state.client_files,
                                                       std::make_shared<WorkerFiles>(worker.folder()));
  std::string cells;
  for (const Variable& argument : arguments)
    workers::append_value(cells += cells.empty() ? "" : ",", argument.value, argument.type);
  std::string message =
      worker.ask(fmt::format(R"({{"arguments":[{}],"session":{}}})", cells, raw(ctx.state.id)), ctx.watch.stop);
  while (const auto text = json::member(message, "sql"))
    message = worker.ask(answer(ctx, message, json::unquote(*text)), ctx.watch.stop);

  if (const auto query = json::member(message, "query")) {
    const std::string id = json::unquote(*query);
    const ResultRef table = ctx.state.history->result(id);
    if (!table) throw ctx.state.history->no_result(id);
    return {.table = table};
  }
  const std::string_view result = json::member(message, "result").value_or(json::kNull);
  return {{workers::value_from(result, overload.result, ctx.state.parameters.time_zone), overload.result}};
}

}  // namespace firn::script
