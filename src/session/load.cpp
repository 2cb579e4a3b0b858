#include "session/load.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "bind/dml/dml.h"
#include "bind/query.h"
#include "bind/text_match.h"
#include "execution/environment.h"
#include "execution/statements/dml.h"
#include "execution/transactions.h"
#include "objects/kinds/table.h"

namespace firn::session {

using namespace execution;

namespace {

using RowSource = std::function<NamedRows(const catalog::Relation*)>;

/// Returns the table's own name for each of the source's columns.
sql::Identifiers match_columns(const catalog::Relation& table, const std::vector<std::string>& names) {
  std::vector<std::string> known;
  known.reserve(table.fields.size());
  for (const catalog::Field& field : table.fields) known.push_back(field.name);
  sql::Identifiers columns;
  for (const std::string& name : names) {
    auto found = std::ranges::find(known, name);
    if (found == known.end()) {
      found = std::ranges::find_if(known, [&](const std::string& field) { return same_ignoring_case(field, name); });
    }
    if (found == known.end()) {
      throw Error(errc::kInvalidIdentifier,
                  fmt::format("Table {} has no column '{}'.{}", table.name, name, bind::did_you_mean(name, known)));
    }
    columns.push_back({*found});
  }
  return columns;
}

LoadResult load_new(const StatementContext& ctx, const sql::Name& name, const RowSource& source) {
  const sql::Create create{.kind = sql::ObjectKind::Table, .name = name, .definition = sql::TableDefinition{}};
  authorize_statement(ctx, create);
  commit_open(ctx.state);
  use_warehouse(ctx);
  LoadResult result{.created = true};
  storage::Transaction(ctx.store()).run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    catalog::Relation table = objects::new_table(ctx, statement.catalog(), create);
    const NamedRows rows = source(nullptr);
    for (std::size_t i = 0; i < rows.names.size(); ++i) {
      table.fields.push_back({static_cast<FieldId>(i + 1), rows.names[i], rows.plan->columns.at(i).type});
    }
    bind::check_distinct_names(table.fields);
    result.table = statement.catalog().qualified_name(table);
    result.rows = statement.replace(table, rows.plan);
    if (rows.confirm) rows.confirm();
    statement.edit_catalog([table](catalog::Catalog& catalog) { catalog.put(table); });
  });
  return result;
}

}  // namespace

LoadResult load(const StatementContext& ctx, const sql::Name& table, const RowSource& source) {
  if (ctx.state.names(*ctx.store().catalog(), "INSERT").find_relation(table) == nullptr)
    return load_new(ctx, table, source);
  authorize_statement(ctx, sql::Insert{table});
  LoadResult result;
  write(
      ctx, storage::LockMode::Append,
      [&](const catalog::Catalog& catalog) -> const catalog::Relation& {
        return dml_target(ctx.state.names(catalog, "INSERT"), table, "INSERT");
      },
      [&](storage::Statement& statement, const catalog::Relation& target) {
        StatementEnvironment environment(ctx.state, statement);
        const bind::Names names = ctx.state.names(statement.catalog(), "INSERT");
        const NamedRows rows = source(&target);
        result.table = statement.catalog().qualified_name(target);
        result.rows = statement.append(
            target, bind::bind_append({names, environment, target}, rows.plan, match_columns(target, rows.names)));
        if (rows.confirm) rows.confirm();
      });
  return result;
}

}  // namespace firn::session
