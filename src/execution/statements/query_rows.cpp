#include "execution/statements/query_rows.h"

#include <algorithm>

#include "execution/result_pages.h"

namespace firn::execution {
namespace {

constexpr std::size_t kFirstPageBytes = std::size_t{128} << 10U;
constexpr std::size_t kPageBytes = std::size_t{8} << 20U;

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
