#include "execution/statements/explain.h"

#include <fmt/format.h>

#include "base/join.h"
#include "base/overloaded.h"
#include "base/scoped.h"
#include "bind/dml/dml.h"
#include "bind/query.h"
#include "execution/environment.h"
#include "execution/listing.h"
#include "execution/statements/dml.h"
#include "execution/statements/plan_outline.h"
#include "execution/transactions.h"
#include "types/json.h"

namespace firn::execution {

namespace {

/// Binds the statement as running it would, and lists its operators.
Outline outline_statement(const StatementContext& ctx, storage::Statement& statement, const sql::ExplainPlan& explain) {
  StatementEnvironment environment(ctx.state, statement);
  const bind::Names names = ctx.state.names(statement.catalog(), "EXPLAIN");
  std::set<ObjectId> behind;
  OutlineRow top{.operation = "Result"};
  const auto target = [&](const sql::Name& name, const char* operation) {
    const catalog::Relation& table = dml_target(names, name, ascii_upper(operation), true);
    top = {.operation = operation, .object = statement.catalog().qualified_name(table)};
    return bind::DmlContext{names, environment, table};
  };
  const plan::PlanRef rows = std::visit(
      Overloaded{
          [&](const sql::QueryPtr& query) {
            environment.use_materializations(behind);
            const bind::BoundQuery bound = bind::bind_result(names, environment, *query);
            for (const catalog::Field& field : bound.fields) top.expressions.push_back(field.name);
            return bound.plan;
          },
          [&](const sql::Insert& insert) {
            return (insert.deleting ? bind::bind_partial_overwrite : bind::bind_insert)(target(insert.table, "Insert"),
                                                                                        insert);
          },
          [&](const sql::Update& update) { return bind::bind_update(target(update.target.name, "Update"), update); },
          [&](const sql::Delete& removal) { return bind::bind_delete(target(removal.target.name, "Delete"), removal); },
          [&](const sql::Merge& merge) {
            return bind::bind_merge(target(merge.target.name, "Merge"), merge,
                                    !ctx.state.parameters.error_on_nondeterministic_merge);
          }},
      explain.statement);
  return outline_of(ctx.store(), names, std::move(top), rows, environment.is_redacted());
}

std::int64_t bytes_in(const Outline& outline) {
  std::int64_t bytes = 0;
  for (const OutlineRow& row : outline) bytes += row.bytes.value_or(0);
  return bytes;
}

std::string parents_json(const OutlineRow& row) {
  return '[' + join_text(row.parents, ",", [](std::size_t id) { return std::to_string(id); }) + ']';
}

bind::Table outline_as_table(const Outline& outline) {
  Listing rows(
      "step:number id:number parentOperators operation objects alias expressions partitionsTotal:number "
      "partitionsAssigned:number bytesAssigned:number");
  rows.add({{"operation", "GlobalStats"}, {"bytesAssigned", bytes_in(outline)}});
  std::int64_t id = 0;
  for (const OutlineRow& row : outline) {
    rows.add({{"step", 1},
              {"id", id++},
              {"parentOperators", unless_empty(row.parents.empty() ? "" : parents_json(row))},
              {"operation", row.operation},
              {"objects", unless_empty(row.object)},
              {"expressions", unless_empty(join_text(row.expressions, ", "))},
              {"bytesAssigned", row.bytes}});
  }
  return rows.take();
}

std::string outline_as_json(const Outline& outline) {
  std::vector<std::string> operations;
  for (const OutlineRow& row : outline) {
    json::Members members{{"id", std::to_string(operations.size())}, {"operation", json::string(row.operation)}};
    std::vector<std::string> expressions = row.expressions;
    for (std::string& text : expressions) text = json::string(text);
    if (!row.parents.empty()) members.emplace_back("parentOperators", parents_json(row));
    if (!row.object.empty()) members.emplace_back("objects", json::array({json::string(row.object)}));
    if (!expressions.empty()) members.emplace_back("expressions", json::array(expressions));
    if (row.bytes) members.emplace_back("bytesAssigned", json::number(*row.bytes));
    operations.push_back(json::object(std::move(members)));
  }
  return json::object({{"GlobalStats", json::object({{"bytesAssigned", json::number(bytes_in(outline))}})},
                       {"Operations", json::array({json::array(operations)})}});
}

std::string outline_as_text(const Outline& outline) {
  constexpr std::size_t kIndent = 5;
  std::string text = fmt::format("GlobalStats:\n    bytesAssigned={}\nOperations:\n", bytes_in(outline));
  std::vector<std::size_t> depths;
  for (const OutlineRow& row : outline) {
    const std::size_t depth = row.parents.empty() ? 1 : depths.at(row.parents.front()) + 1;
    text += fmt::format("1:{:<{}}->{}", depths.size(), 1 + (kIndent * depth), row.operation);
    if (!row.object.empty()) text += "  " + row.object;
    if (!row.expressions.empty()) text += "  " + join_text(row.expressions, ", ");
    text += row.bytes ? fmt::format("  {{bytesAssigned={}}}\n", *row.bytes) : "\n";
    depths.push_back(depth);
  }
  return text;
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::ExplainPlan& explain) {
  // Binding runs the SYSTEM$ functions, unless the statement is only being described.
  Request describing = *ctx.state.request;
  describing.describe_only = true;
  const Scoped<const Request*> without_effects(ctx.state.request, &describing);
  Outline outline;
  read(ctx, [&](storage::Statement& statement) { outline = outline_statement(ctx, statement, explain); });
  if (explain.format == sql::ExplainFormat::Tabular) return result_of(outline_as_table(outline));
  Listing content("content");
  content.add(
      {{"content", explain.format == sql::ExplainFormat::Json ? outline_as_json(outline) : outline_as_text(outline)}});
  return result_of(content.take());
}

}  // namespace firn::execution
