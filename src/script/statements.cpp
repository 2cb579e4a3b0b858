#include "script/statements.h"

#include <fmt/format.h>

#include "base/scoped.h"
#include "execution/executor.h"
#include "execution/statements/queries.h"
#include "types/convert.h"

namespace firn::script {

using namespace execution;

ResultRef run_child(const StatementContext& ctx, const Request& request, std::string_view text, Location start) {
  const Scoped own_request(ctx.state.request, &request);
  const std::vector<sql::PipeStep> steps = sql::pipe_steps(text, start);
  ResultRef last;
  for (std::size_t i = 0, binds = 0; i < steps.size(); ++i) {
    const sql::Statement statement = parse_in_session(ctx.state, steps[i], i, binds);
    binds += statement.bind_count;
    last = ctx.state.services.executor.execute_child(ctx.state, statement, ctx.watch);
  }
  return last;
}

std::vector<Variable> query_values(const StatementContext& ctx, const sql::Exprs& expressions) {
  if (expressions.empty()) return {};
  Request unpaged = *ctx.state.request;
  unpaged.paged = false;
  const Scoped<const Request*> own_request(ctx.state.request, &unpaged);
  sql::Select select;
  for (const sql::ExprPtr& expression : expressions) select.items.push_back({expression});
  const sql::Statement query{std::make_shared<const sql::Query>(sql::Query{std::move(select)}), ctx.text};
  Result result = ctx.state.services.executor.execute(ctx.state, query, ctx.watch);
  if (result.rows.size() != 1 || result.columns.size() != expressions.size())
    throw compilation_error(errc::kMisplaced, "Each expression here must give one value.", expressions[0]->location);
  std::vector<Variable> values;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    const bool is_untyped = expressions[i]->literal(sql::Literal::Kind::Null) != nullptr;
    values.push_back({std::move(result.rows[0][i]), is_untyped ? Type() : result.columns[i].type});
  }
  return values;
}

Bindings numbered(std::vector<Variable> values) {
  Bindings bindings;
  for (std::size_t i = 0; i < values.size(); ++i) bindings[std::to_string(i + 1)] = std::move(values[i]);
  return bindings;
}

Value converted(const Variable& variable, const Type& type, std::string_view time_zone) {
  if (is_null(variable.value) || variable.type == type) return variable.value;
  if (!is_convertible(variable.type.kind, type.kind)) {
    throw compilation_error(
        errc::kBadCast, fmt::format("invalid type [{}] for a cast to {}", to_string(variable.type), to_string(type)));
  }
  const Conversion conversion{variable.type, type, time_zone};
  if (std::optional<Value> value = convert(variable.value, conversion)) return *std::move(value);
  throw conversion_error(variable.value, conversion);
}

Error uncaught(const Error& cause, std::string_view type, Location location, std::string_view file) {
  const std::string place = fmt::format("Uncaught exception of type '{}'{}{} on line {} at position {} : ", type,
                                        file.empty() ? "" : " in file ", file, location.line, location.position);
  // A recursion says where it is only once.
  return std::string_view(cause.what()).starts_with(place) ? cause : Error(cause.code(), place + cause.what());
}

}  // namespace firn::script
