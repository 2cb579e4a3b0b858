#include "script/procedures.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "bind/redaction.h"
#include "bind/user_functions.h"
#include "execution/statements/call.h"
#include "objects/overloads.h"
#include "script/foreign_procedures.h"
#include "script/interpreter.h"
#include "script/scopes.h"
#include "script/statements.h"
#include "sql/placeholders.h"

namespace firn::script {

using namespace execution;

namespace {

using catalog::Overload;

Result one_value(const std::string& name, Variable value) {
  return {.columns = {{name, value.type.kind == TypeKind::Null ? Type::varchar() : value.type}},
          .rows = {{std::move(value.value)}}};
}

Result table_as_declared(const Result& table, const Overload& overload, std::string_view time_zone) {
  if (overload.returns_any_table) return {.columns = table.columns, .rows = table.rows};
  if (table.columns.size() != overload.columns.size()) {
    throw Error(errc::kWrongResult, fmt::format("The procedure declares {} column(s), and returned {}.",
                                                overload.columns.size(), table.columns.size()));
  }
  Result result;
  for (const catalog::Field& column : overload.columns) result.columns.push_back({column.name, column.type});
  for (const Row& row : table.rows) {
    Row& cast = result.rows.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i)
      cast.push_back(converted({row[i], table.columns[i].type}, overload.columns[i].type, time_zone));
  }
  return result;
}

Result as_declared(const std::string& name, const Overload& overload, const Returned& returned,
                   std::string_view time_zone) {
  if (overload.is_table() != (returned.table != nullptr)) {
    throw Error(errc::kWrongResult, fmt::format("Procedure {} must return {}.", name,
                                                overload.is_table() ? "a table" : "a value, and not a table"));
  }
  if (returned.table) return table_as_declared(*returned.table, overload, time_zone);
  if (overload.not_null && is_null(returned.value.value))
    throw Error(errc::kNullNotAllowed,
                fmt::format("NULL result in a non-nullable column: {} is declared NOT NULL.", name));
  return one_value(name, {converted(returned.value, overload.result, time_zone), overload.result});
}

/// Returns a value for each parameter. A default is evaluated in the procedure's own session.
std::vector<Variable> arguments_for(const StatementContext& ctx, const bind::OverloadMatch& match) {
  std::vector<Variable> arguments;
  for (std::size_t i = 0; i < match.args.size(); ++i) {
    const catalog::Field& parameter = match.overload->parameters[i];
    const Variable given =
        match.args[i]
            ? Variable{match.args[i]->as<plan::Literal>()->value, match.args[i]->type}
            : query_values(ctx, {sql::parse_expression(parameter.default_sql, match.overload->conventions)}).front();
    arguments.push_back({converted(given, parameter.type, ctx.state.parameters.time_zone), parameter.type});
  }
  return arguments;
}

Returned run_body(const StatementContext& ctx, const std::string& name, const bind::OverloadMatch& match) {
  const Overload& overload = *match.overload;
  const Request request{.others = ctx.state.request->others};
  const Scoped own_request(ctx.state.request, &request);
  std::vector<Variable> arguments = arguments_for(ctx, match);
  if (overload.strict && std::ranges::any_of(arguments, is_null, &Variable::value)) return {.parameters = arguments};
  if (overload.language != sql::Language::Sql) return run_foreign(ctx, name, overload, arguments);
  std::vector<std::string> parameters;
  for (const catalog::Field& parameter : overload.parameters) parameters.push_back(parameter.name);
  return run_script(ctx, sql::parse_script(overload.body, {.conventions = overload.conventions}, parameters),
                    std::move(arguments));
}

/// Returns the name of the caller's variable for each OUT parameter.
std::vector<std::string> output_variables(const Request& request, const sql::Call& call, const plan::Exprs& args,
                                          const bind::OverloadMatch& match) {
  std::vector<std::string> names;
  for (const std::size_t position : match.overload->outputs) {
    const auto given = static_cast<std::size_t>(std::ranges::find(args, match.args[position]) - args.begin());
    const auto* variable = given < args.size() ? call.args[given]->as<sql::Variable>() : nullptr;
    const std::string name = ascii_upper(variable != nullptr ? sql::placeholder_of(variable->name).value_or("") : "");
    if (request.script == nullptr || name.empty() || request.script->find({name}) == nullptr) {
      throw compilation_error(errc::kWrongArguments,
                              fmt::format("The OUT parameter {} takes a variable of a block, as in :name.",
                                          match.overload->parameters[position].name),
                              call.name.location);
    }
    names.push_back(name);
  }
  return names;
}

/// Returns a procedure's error as a caller who may not see its body gets it.
Error without_body(const Error& error, const std::string& name, const Overload& overload) {
  // The message of a declared exception is meant for the caller.
  if (error.code() == errc::kCancelled || error.code().number < 0) return error;
  if (overload.secure) return {error.code(), bind::secure_object_message(name)};
  if (error.code() != errc::kPythonFailed) return error;
  std::string message;
  for (const std::string_view line : split_text(error.what(), "\n")) {
    const bool is_source = line.starts_with("    ");
    if (!is_source) message.append(message.empty() ? "" : "\n").append(line);
  }
  return {error.code(), message};
}

/// `procedure` has no id if it is anonymous.
Result call_procedure(const StatementContext& ctx, const catalog::Catalog& catalog, const catalog::Procedure& procedure,
                      const sql::Call& call) {
  plan::Exprs args;
  for (Variable& value : query_values(ctx, call.args))
    args.push_back(plan::literal(std::move(value.value), value.type));
  const bind::OverloadMatch match = bind::best_overload(procedure.name, procedure.overloads, call, args);
  const Overload& overload = *match.overload;
  const std::vector<std::string> outputs = output_variables(*ctx.state.request, call, args, match);

  const catalog::Access access = ctx.state.names(catalog, "CALL").access();
  access.require_to_call(procedure, overload);
  const bool shows_body = objects::shows_body(access, procedure, overload);
  std::optional<SessionState> owners;
  if (!overload.runs_as_caller) owners.emplace(as_owner_of(ctx.state, catalog, procedure));
  const StatementContext inside{owners ? *owners : ctx.state, ctx.watch, ctx.text};
  Returned returned;
  Result result = in_own_scope(inside.state, [&] {
    try {
      returned = run_body(inside, procedure.name, match);
    } catch (const Error& error) {
      if (shows_body) throw;
      throw without_body(error, procedure.name, overload);
    }
    return as_declared(procedure.name, overload, returned, inside.state.parameters.time_zone);
  });
  for (std::size_t i = 0; i < outputs.size(); ++i)
    ctx.state.request->script->assign(outputs[i], returned.parameters[overload.outputs[i]]);
  return result;
}

/// A system function takes only constants, so its arguments are computed first.
Result call_with_constants(const StatementContext& ctx, sql::Call call) {
  const auto is_literal = [](const sql::ExprPtr& arg) { return arg->as<sql::Literal>() != nullptr; };
  if (std::ranges::all_of(call.args, is_literal)) return call_system(ctx, call);
  const Request request{.bindings = numbered(query_values(ctx, call.args)), .others = ctx.state.request->others};
  for (std::size_t i = 0; i < call.args.size(); ++i)
    call.args[i] = std::make_shared<const sql::Expr>(
        sql::Expr{sql::Variable{fmt::format("?{}", i + 1)}, call.args[i]->location, call.args[i]->text});
  const Scoped own_request(ctx.state.request, &request);
  return call_system(ctx, call);
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::CallProcedure& statement) {
  const sql::Call& call = statement.call;
  if (statement.is_of_system()) return call_with_constants(ctx, call);
  const catalog::CatalogRef catalog = ctx.store().catalog();
  if (statement.anonymous) {
    catalog::Procedure procedure{{.name = call.name.last(), .owner = ctx.state.context.role},
                                 {objects::new_overload(ctx, *statement.anonymous)}};
    procedure.overloads.front().runs_as_caller = true;
    return call_procedure(ctx, *catalog, procedure, call);
  }
  const bind::Names names = ctx.state.names(*catalog, "CALL");
  const auto& procedure = names.object<catalog::Procedure>(call.name);
  names.access().require(procedure, catalog::kUsage);
  return call_procedure(ctx, *catalog, procedure, call);
}

Result execute(const StatementContext& ctx, const sql::AnonymousBlock& block) {
  const sql::Script script =
      sql::parse_script(block.text, {.conventions = ctx.state.parameters.conventions, .start = block.start}, {});
  return in_own_scope(ctx.state, [&] {
    const Returned returned = run_script(ctx, script, {});
    return returned.table ? Result{.columns = returned.table->columns, .rows = returned.table->rows}
                          : one_value("anonymous block", returned.value);
  });
}

}  // namespace firn::script
