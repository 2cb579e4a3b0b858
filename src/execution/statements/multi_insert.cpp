#include "execution/statements/multi_insert.h"

#include <algorithm>

#include "bind/dml/dml.h"
#include "delta/ties.h"
#include "execution/environment.h"
#include "execution/past.h"
#include "execution/statements/dml.h"
#include "execution/transactions.h"
#include "plan/build.h"

namespace firn::execution {
namespace {

/// Returns the target tables, in the order in which they are first named.
std::vector<const catalog::Relation*> targets_of(const bind::Names& names, const sql::MultiInsert& insert) {
  std::vector<const catalog::Relation*> tables;
  for (const sql::MultiInsert::Branch& branch : insert.branches) {
    for (const sql::MultiInsert::Into& into : branch.targets) {
      const catalog::Relation* table = &dml_target(names, into.table, "INSERT");
      if (std::ranges::count(tables, table) == 0) tables.push_back(table);
    }
  }
  return tables;
}

/// Returns the rows of all the INTO clauses that name the context's table.
plan::PlanRef rows_for(const bind::DmlContext& context, const bind::Source& source, const sql::MultiInsert& insert) {
  const plan::Columns taken = plan::last_columns(source.plan, insert.branches.size());
  std::vector<plan::PlanRef> parts;
  for (std::size_t i = 0; i < taken.size(); ++i) {
    for (const sql::MultiInsert::Into& into : insert.branches[i].targets) {
      if (context.names.find_relation(into.table) != &context.table) continue;
      parts.push_back(bind::bind_into(context, {plan::filter(source.plan, plan::ref(taken[i])), source.columns}, into));
    }
  }
  return plan::union_all(std::move(parts), no_rows(context.table)->columns);
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::MultiInsert& insert) {
  const auto mode = insert.overwrite ? storage::LockMode::Exclusive : storage::LockMode::Append;
  Result result;
  const auto body = [&](storage::Statement& statement) {
    const bind::Names names = ctx.state.names(statement.catalog(), "INSERT");
    StatementEnvironment environment(ctx.state, statement, StreamUse::Consume);
    bind::Source source = bind::bind_multi_source(names, environment, insert);
    // The source is computed once, so that every table sees the same random values and sequence numbers.
    source.plan = plan::spool(delta::break_ties(source.plan));
    result = {.kind = Result::Kind::Dml, .rows = {{}}};
    const auto tables = targets_of(names, insert);
    for (const catalog::Relation* table : tables) {
      const plan::PlanRef rows = rows_for({names, environment, *table}, source, insert);
      result.rows.front().emplace_back(
          Int128{insert.overwrite ? statement.overwrite(*table, rows) : statement.append(*table, rows)});
      result.columns.push_back(
          {"number of rows inserted" + (tables.size() > 1 ? " into " + table->name : ""), Type::number(19)});
    }
  };
  write_several(
      ctx, mode,
      [&](const catalog::Catalog& catalog) { return targets_of(ctx.state.names(catalog, "INSERT"), insert); }, body);
  return result;
}

}  // namespace firn::execution
