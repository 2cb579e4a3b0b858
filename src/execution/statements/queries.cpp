#include "execution/statements/queries.h"

#include "bind/query.h"
#include "delta/ties.h"
#include "execution/environment.h"
#include "execution/statements/nullability.h"
#include "execution/statements/query_rows.h"
#include "execution/transactions.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "refresh/materialized_views.h"

namespace firn::execution {
namespace {

/// Limits a plan to its first rows, in its own order if it has one.
plan::PlanRef first_rows(const plan::PlanRef& rows, std::int64_t count) {
  if (const auto* sort = rows->as<plan::Sort>()) return plan::limit(sort->input, sort->order, count);
  if (const auto* limit = rows->as<plan::Limit>())
    return plan::limit(limit->input, limit->order, std::min(count, limit->count.value_or(count)), limit->offset);
  if (rows->as<plan::Project>() == nullptr) return plan::limit(rows, {}, count);
  return plan::map_inputs(rows, [&](const plan::PlanRef& input) { return first_rows(input, count); });
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::QueryPtr& query) {
  return run_query(ctx, query, std::stoll(ctx.state.parameters.text("ROWS_PER_RESULTSET")));
}

Result run_query(const StatementContext& ctx, const sql::QueryPtr& query, std::int64_t most_rows) {
  if (const ResultRef earlier =
          ctx.state.request->paged && most_rows == 0 ? rescanned_result(ctx.state, *query) : nullptr) {
    return {.columns = earlier->columns, .rows = earlier->rows, .pages = earlier->pages};
  }
  Result result;
  Duration wait{};
  std::set<ObjectId> behind;
  bool may_refresh = true;
  const auto run = [&](storage::Statement& statement) {
    StatementEnvironment environment(ctx.state, statement);
    if (!ctx.state.request->describe_only) environment.use_materializations(behind);
    wait = {};
    environment.allow_waiting(wait);
    const bind::BoundQuery bound =
        bind::bind_result(ctx.state.names(statement.catalog(), "SELECT"), environment, *query);
    result = {};
    for (std::size_t i = 0; i < bound.fields.size(); ++i) {
      const bool nullable = is_nullable(statement.catalog(), bound.plan, bound.plan->columns[i].id);
      result.columns.push_back({bound.fields[i].name, bound.fields[i].type, nullable});
    }
    if (ctx.state.request->describe_only) return;
    if (!bound.dependencies.empty()) use_warehouse(ctx);
    if (may_refresh && !behind.empty()) return;
    fetch_rows(ctx, statement, delta::break_ties(most_rows > 0 ? first_rows(bound.plan, most_rows) : bound.plan),
               result);
  };
  read(ctx, run);
  if (!behind.empty()) {
    for (const ObjectId view : behind) refresh::materialize(ctx.store(), ctx.dynamic_tables(), view, ctx.watch);
    may_refresh = false;
    read(ctx, run);
  }
  if (wait > Duration{}) ctx.dynamic_tables().wait(wait, ctx.watch);
  return result;
}

}  // namespace firn::execution
