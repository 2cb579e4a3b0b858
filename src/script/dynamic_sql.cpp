#include "script/dynamic_sql.h"

#include <fmt/format.h>

#include <filesystem>

#include "execution/executor.h"
#include "files/text_file.h"
#include "ingest/stage_files.h"
#include "script/scopes.h"
#include "script/statements.h"
#include "sql/lexer.h"
#include "sql/splitter.h"

namespace firn::script {

using namespace execution;

namespace {

constexpr std::size_t kLargestFile = std::size_t{10} << 20U;

/// Evaluates expressions, in which a script's variables need no colon.
std::vector<Variable> values_of(const StatementContext& ctx, const sql::Exprs& expressions) {
  Request request = *ctx.state.request;
  request.takes_bare_names = request.script != nullptr;
  const Scoped<const Request*> own_request(ctx.state.request, &request);
  return query_values(ctx, expressions);
}

std::string text_of(const StatementContext& ctx, const Variable& variable) {
  const Value text = converted(variable, Type::varchar(), ctx.state.parameters.time_zone);
  if (is_null(text)) throw compilation_error(errc::kNeedsValue, "EXECUTE IMMEDIATE needs a value that is not NULL.");
  return std::get<std::string>(text);
}

std::string location_of(const sql::ExecuteFile& statement, const std::string& running) {
  if (statement.path.starts_with('@')) return statement.path;
  const std::string joined =
      (std::filesystem::path(running).parent_path() / statement.path).lexically_normal().string();
  if (!running.empty() && joined.starts_with('@')) return joined;
  throw compilation_error(errc::kInvalidValue,
                          "A relative path needs a staged file to start from, and stays in its stage.",
                          statement.location);
}

std::string contents_of(const StatementContext& ctx, const std::string& location) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const auto stage = ingest::StageFiles::open(ctx.state, ctx.state.names(*catalog, "EXECUTE"),
                                              sql::parse_stage_location(location), ctx.watch.stop);
  const files::FileInfo found = stage.file(location);
  files::TextFile file(found.path, "");
  std::string text;
  for (std::string line; file.read_line(line);) {
    text.append(line).push_back('\n');
    if (text.size() > kLargestFile)
      throw Error(errc::kScriptFailed, fmt::format("File {} is larger than 10 MB.", location));
  }
  return text;
}

/// Fills in the `{{ name }}` of a Jinja template, and leaves out its comments.
std::string rendered(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string out;
  for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
    out += text.substr(0, open);
    text.remove_prefix(open);
    if (text.starts_with("{%")) throw sql::unsupported("Jinja's {% ... %} in a staged file");
    const bool is_value = text.starts_with("{{");
    if (!is_value && !text.starts_with("{#")) {
      out += '{';
      text.remove_prefix(1);
      continue;
    }
    const std::size_t close = text.find(is_value ? "}}" : "#}", 2);
    if (close == std::string_view::npos)
      throw compilation_error(errc::kSyntax, fmt::format("A {} of the template is not closed.", text.substr(0, 2)));
    const std::string_view name = trimmed(text.substr(2, close - 2));
    const auto value = values.find(ascii_upper(name));
    if (is_value && value == values.end())
      throw compilation_error(errc::kInvalidIdentifier,
                              fmt::format("The template's '{}' is not a variable of USING.", name));
    if (is_value) out += value->second;
    text.remove_prefix(close + 2);
  }
  return out.append(text);
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::ExecuteImmediate& statement) {
  SessionState& state = ctx.state;
  const Scoped deeper = one_deeper(state);
  const sql::Literal* literal = statement.text->literal(sql::Literal::Kind::String);
  const std::string text = literal != nullptr ? literal->value : text_of(ctx, values_of(ctx, {statement.text}).front());
  Request request = *state.request;
  request.script = nullptr;
  if (!statement.arguments.empty()) {
    request.bindings = numbered(values_of(ctx, statement.arguments));
    request.binds_before = 0;
  }
  if (sql::pipe_steps(text).size() > 1) return *run_child(ctx, request, text);
  const Scoped<const Request*> own_request(state.request, &request);
  return state.services.executor.execute(state, parse_in_session(state, {text}), ctx.watch);
}

Result execute(const StatementContext& ctx, const sql::ExecuteFile& statement) {
  const Scoped deeper = one_deeper(ctx.state);
  const Scoped<std::shared_ptr<ClientFiles>> no_files(ctx.state.client_files, nullptr);
  const Request request{.others = ctx.state.request->others, .file = location_of(statement, ctx.state.request->file)};
  std::string text = contents_of(ctx, request.file);
  if (!statement.variables.empty() || text.starts_with("--!jinja")) {
    std::map<std::string, std::string> values;
    for (const auto& [name, value] : statement.variables)
      values[ascii_upper(name)] = text_of(ctx, values_of(ctx, {value}).front());
    text = rendered(text, values);
  }
  if (statement.dry_run) return {.columns = {{"rendered file contents", Type::varchar()}}, .rows = {{std::move(text)}}};
  ResultRef last;
  for (const sql::StatementText& each : sql::split_script(text)) {
    try {
      last = run_child(ctx, request, each.text);
    } catch (const Error& error) {
      if (error.code() == errc::kCancelled) throw;
      throw uncaught(error, "STATEMENT_ERROR", {each.line}, request.file);
    }
  }
  return last ? *last : status();
}

}  // namespace firn::script
