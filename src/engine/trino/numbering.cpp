#include "engine/trino/numbering.h"

#include <fmt/core.h>

#include "engine/trino/row_ids.h"
#include "engine/trino/scalar/pattern.h"
#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::engine::trino {

using namespace plan;

namespace {

/// A write that reads no more rows than this is numbered by one task.
constexpr std::int64_t kMostForOneTask = 1'000'000;
constexpr std::int64_t kBuckets = 256;
/// The buckets take turns at blocks of this many consecutive ids.
constexpr std::int64_t kIdsInBlock = std::int64_t{1} << 18U;

using ExtentOf = std::function<Extent(const Scan&)>;

/// Returns the plan with a last column that has the position or id of the row that each row comes from, if there is
/// one.
std::optional<NumberedRows> with_origin(const PlanRef& plan, const ExtentOf& extent_of) {
  using enum Numbering::Method;
  const Column origin = Column::fresh(Type::counter());
  if (const auto* series = plan->as<Series>())
    return NumberedRows{make(*series, merge(plan->columns, {origin})), {ByPosition, origin, series->count}};
  if (const auto* scan = plan->as<Scan>()) {
    const Extent extent = extent_of(*scan);
    if (!extent.has_positions && !extent.has_row_ids) return std::nullopt;
    Scan wider = *scan;
    wider.fields.push_back(kRowIdField);
    return NumberedRows{make(std::move(wider), merge(plan->columns, {origin})),
                        {extent.has_positions ? ByPosition : ByBucket, origin, extent.rows}};
  }
  const auto* pairs = plan->as<Join>();
  const bool keeps_order = plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr ||
                           plan->as<Sort>() != nullptr || (pairs != nullptr && pairs->kind <= JoinKind::Left);
  std::optional<NumberedRows> below = keeps_order ? with_origin(inputs(*plan).front(), extent_of) : std::nullopt;
  if (!below) return std::nullopt;
  const Column column = below->numbering.column.value();
  if (const auto* node = plan->as<Project>()) {
    Assignments columns;
    for (const ExprRef& expr : node->exprs) columns.push_back({plan->columns[columns.size()], expr});
    columns.push_back({column, ref(column)});
    below->rows = project(below->rows, columns);
  } else if (const auto* test = plan->as<Filter>()) {
    below->rows = filter(below->rows, test->predicate);
  } else if (pairs != nullptr) {
    below->rows = keep(join(pairs->kind, below->rows, pairs->right, pairs->on), merge(plan->columns, {column}));
    below->numbering.method = ByBucket;
  }
  return below;
}

}  // namespace

Numbering Numbering::of_unordered(std::int64_t rows, std::int64_t new_rows) {
  if (new_rows == 0) return {Method::Unneeded};
  return {rows > kMostForOneTask ? Method::ByBucket : Method::OneTask};
}

Sql Numbering::with_numbers(const Sql& rows) const {
  if (method != Method::ByBucket) return rows;
  const Sql bucket = column ? fmt::format("{}/{}%{}", print_column(column->id), kIdsInBlock, kBuckets)
                            : fmt::format("random(BIGINT '{}')", kBuckets);
  return fmt::format(
      "SELECT *,row_number() OVER (PARTITION BY bucket)-1 AS place FROM (SELECT *,{} AS bucket FROM ({}))", bucket,
      rows);
}

Sql Numbering::print() const {
  if (method == Method::Unneeded) return "1";
  if (method == Method::OneTask) return "row_number() OVER ()";
  if (method == Method::ByPosition) return print_column(column.value().id) + "+1";
  const Sql too_many =
      failure(errc::kUnsupported, print_string("The statement writes more rows than one statement can on Trino."));
  return fmt::format("IF(place>={0},{1},(place/{2}*{3}+bucket)*{2}+place%{2}+1)", RowIds::kRoom / kBuckets, too_many,
                     kIdsInBlock, kBuckets);
}

std::int64_t Numbering::highest(std::int64_t rows) const {
  if (method == Method::OneTask || method == Method::Unneeded) return rows;
  return method == Method::ByPosition ? positions : std::min(RowIds::kRoom, (rows + kIdsInBlock) * kBuckets);
}

NumberedRows choose_numbering(const PlanRef& rows, const ExtentOf& extent_of) {
  const std::optional<NumberedRows> traced = with_origin(rows, extent_of);
  if (traced && traced->numbering.method == Numbering::Method::ByPosition &&
      traced->numbering.positions <= RowIds::kRoom)
    return *traced;
  const bool is_large = any_node(rows, [&](const Plan& node) {
    if (const auto* scan = node.as<Scan>()) return extent_of(*scan).rows > kMostForOneTask;
    return node.as<Series>() != nullptr && node.as<Series>()->count > kMostForOneTask;
  });
  if (!is_large) return {rows};
  return {traced ? traced->rows : rows,
          {Numbering::Method::ByBucket, traced ? traced->numbering.column : std::nullopt}};
}

}  // namespace firn::engine::trino
