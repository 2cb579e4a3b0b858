#include "execution/statements/query_rows.h"

#include <algorithm>

#include "execution/result_pages.h"

namespace firn::execution {
namespace {

constexpr std::size_t kFirstPageBytes = std::size_t{128} << 10U;
constexpr std::size_t kPageBytes = std::size_t{8} << 20U;

/// Returns the row of a query such as SELECT 1 without using the engine. Pools and tools test connections with those.
std::optional<Row> constant_row(const plan::Plan& plan) {
  if (const auto* values = plan.as<plan::Values>()) {
    return values->rows.size() == 1 && plan.columns.empty() ? std::optional(Row{}) : std::nullopt;
  }
  const auto* project = plan.as<plan::Project>();
  const std::optional<Row> input = project != nullptr ? constant_row(*project->input) : std::nullopt;
  if (!input) return std::nullopt;
  const plan::Columns& columns = project->input->columns;
  Row row;
  for (const plan::ExprRef& expr : project->exprs) {
    if (const auto* literal = expr->as<plan::Literal>()) {
      row.push_back(literal->value);
    } else if (const auto* column = expr->as<plan::ColumnRef>()) {
      row.push_back(input->at(std::ranges::find(columns, column->id, &plan::Column::id) - columns.begin()));
    } else {
      return std::nullopt;
    }
  }
  return row;
}

bool is_plain_star(const sql::Expr& expr) {
  const auto* star = expr.as<sql::Star>();
  return star != nullptr && star->table.parts.empty() && !star->ilike && star->exclude.empty() &&
         star->replace.empty() && star->rename.empty();
}

}  // namespace

void fetch_rows(const StatementContext& ctx, storage::Statement& statement, const plan::PlanRef& plan, Result& result) {
  if (!ctx.state.request->paged) {
    result.rows = statement.fetch_all(plan);
    return;
  }
  if (std::optional<Row> row = constant_row(*plan)) {
    result.rows.push_back(*std::move(row));
    return;
  }
  ColumnBatch batch;
  std::shared_ptr<ResultPages> pages;
  const auto write_page = [&] {
    if (!pages) pages = std::make_shared<ResultPages>(ctx.store().stage_folders().working(), result.columns.size());
    pages->add(batch);
    batch.clear();
  };
  statement.stream(plan, batch, [&](const ColumnBatch& /*batch*/) {
    if (ctx.watch.stop.stop_requested()) throw cancelled_error();
    // The first page is small, since it is sent with the reply.
    if (batch.bytes() > (pages ? kPageBytes : kFirstPageBytes)) write_page();
  });
  if (pages && batch.rows() > 0) write_page();
  batch.append_to(result.rows, result.types());
  result.pages = std::move(pages);
}

ResultRef rescanned_result(const SessionState& state, const sql::Query& query) {
  const auto* select = std::get_if<sql::Select>(&query.body);
  if (select == nullptr || !query.with.empty() || !query.order_by.empty() || query.limit || select->distinct ||
      !select->from || select->where || select->group_by || select->having || select->qualify ||
      select->items.size() != 1 || !is_plain_star(*select->items.front().expr)) {
    return nullptr;
  }
  const auto* function = std::get_if<sql::TableFunction>(&select->from->node);
  if (function == nullptr || select->from->sample || !select->from->column_aliases.empty()) return nullptr;
  const sql::Call& call = function->call;
  if (call.name.parts != std::vector<std::string>{"RESULT_SCAN"} || call.args.size() != 1 || !call.arg_names.empty()) {
    return nullptr;
  }
  const sql::Literal* id = call.args.front()->literal(sql::Literal::Kind::String);
  return id == nullptr ? nullptr : state.result_of(id->value);
}

}  // namespace firn::execution
