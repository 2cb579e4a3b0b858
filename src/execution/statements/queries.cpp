#include "base/pause.h"
#include "bind/query.h"
#include "delta/ties.h"
#include "execution/environment.h"
#include "execution/statements/nullability.h"
#include "execution/statements/query_rows.h"
#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::session {
namespace {

void pass_time(const Run& run, Duration duration) {
  if (run.store().clock().is_manual()) {
    run.dynamic_tables().advance_clock(duration, run.watch);
    return;
  }
  if (!pause(duration, run.watch.stop)) throw cancelled_error();
}

/// In the plan's own order, if it has one.
plan::PlanRef first_rows(const plan::PlanRef& rows, std::int64_t count) {
  if (const auto* sort = rows->as<plan::Sort>()) return plan::limit(sort->input, sort->order, count);
  if (const auto* limit = rows->as<plan::Limit>())
    return plan::limit(limit->input, limit->order, std::min(count, limit->count.value_or(count)), limit->offset);
  if (rows->as<plan::Project>() == nullptr) return plan::limit(rows, {}, count);
  return plan::map_inputs(rows, [&](const plan::PlanRef& input) { return first_rows(input, count); });
}

}  // namespace

Result execute(const Run& run, const sql::QueryPtr& query) {
  return run_query(run, query, std::stoll(run.state.parameters.text("ROWS_PER_RESULTSET")));
}

Result run_query(const Run& run, const sql::QueryPtr& query, std::int64_t most_rows) {
  if (const ResultRef earlier =
          run.state.request->paged && most_rows == 0 ? rescanned_result(run.state, *query) : nullptr) {
    return {.columns = earlier->columns, .rows = earlier->rows, .pages = earlier->pages};
  }
  Result result;
  Duration wait{};
  read(run, [&](storage::Statement& statement) {
    SessionEnvironment environment(run.state, statement);
    wait = {};
    environment.allow_waiting(wait);
    const bind::BoundQuery bound =
        bind::bind_result(run.state.names(statement.catalog(), "SELECT"), environment, *query);
    result = {};
    for (std::size_t i = 0; i < bound.fields.size(); ++i) {
      const bool nullable = is_nullable(statement.catalog(), bound.plan, bound.plan->columns[i].id);
      result.columns.push_back({bound.fields[i].name, bound.fields[i].type, nullable});
    }
    if (run.state.request->describe_only) return;
    if (!bound.dependencies.empty()) use_warehouse(run);
    fetch_rows(run, statement, delta::break_ties(most_rows > 0 ? first_rows(bound.plan, most_rows) : bound.plan),
               result);
  });
  if (wait > Duration{}) pass_time(run, wait);
  return result;
}

void use_warehouse(const Run& run) {
  const catalog::CatalogRef catalog = run.store().catalog();
  if (const auto* warehouse = catalog->find_warehouse(run.state.context.warehouse)) {
    // A statement needs no warehouse, so one that cannot be woken stops it only under --strict.
    const bool usable = warehouse->auto_resume || run.dynamic_tables().warehouse_state(*warehouse).started;
    if (usable || run.strict()) run.dynamic_tables().use_warehouse(*warehouse);
  } else if (run.strict()) {
    throw Error(errc::kNoWarehouse,
                "No active warehouse selected in the current session.  Select an active warehouse with the 'use "
                "warehouse' command.");
  }
}

}  // namespace firn::session
