// Binds VALUES, UNION, EXCEPT and INTERSECT.

#include <fmt/core.h>

#include "base/error.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/from/instants.h"

namespace firn::bind {
namespace {

using plan::PlanRef;
using SetKind = sql::SetOperation::Kind;

/// For UNION BY NAME, gives every input the columns of all, with NULL where it has none.
void align_by_name(std::vector<Source>& inputs, Location location) {
  NamedColumns all;
  for (const Source& input : inputs) {
    for (const NamedColumn& column : input.columns) {
      column_named(input.columns, {column.name, location});
      if (std::ranges::find(all, column.name, &NamedColumn::name) == all.end()) all.push_back(column);
    }
  }
  for (Source& input : inputs) {
    NamedColumns aligned = all;
    plan::Assignments nulls;
    for (NamedColumn& column : aligned) {
      const auto own = std::ranges::find(input.columns, column.name, &NamedColumn::name);
      if (own == input.columns.end()) nulls.push_back(plan::assign(plan::null_of({})));
      column.column = own == input.columns.end() ? nulls.back().column : own->column;
    }
    input = {plan::extend(input.plan, nulls), std::move(aligned)};
  }
}

/// Returns the distinct rows of the first input that are in all of the others, or in none. A row's count in each input
/// decides.
PlanRef compare_sets(SetKind kind, std::vector<PlanRef> inputs, const plan::Columns& columns) {
  const bool except = kind == SetKind::Except;
  // Each input of INTERSECT has a column for every other, so a long chain is split in halves.
  constexpr std::size_t kMostAtOnce = 16;
  if (!except && inputs.size() > kMostAtOnce) {
    const auto middle = inputs.begin() + (std::ssize(inputs) / 2);
    inputs = {compare_sets(kind, {inputs.begin(), middle}, plan::fresh_like(columns)),
              compare_sets(kind, {middle, inputs.end()}, plan::fresh_like(columns))};
  }
  const plan::Columns tags = plan::fresh_like(plan::Columns(except ? 2 : inputs.size(), {{}, Type::boolean()}));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    plan::Assignments marks;
    for (std::size_t t = 0; t < tags.size(); ++t) {
      const bool own = t == std::min(i, tags.size() - 1);
      marks.push_back(plan::assign(own ? plan::boolean(true) : plan::null_of(Type::boolean())));
    }
    inputs[i] = plan::extend(inputs[i], marks);
  }
  std::vector<plan::AggregateCall> counts;
  for (const plan::Column& tag : tags)
    counts.push_back({plan::AggregateFunction::Count, {plan::ref(tag)}, Type::counter()});
  const PlanRef counted =
      aggregate_by_value(plan::union_all(std::move(inputs), plan::merge(columns, tags)), columns, counts);

  plan::Exprs tests;
  for (const plan::Column& count : plan::last_columns(counted, tags.size())) {
    const bool absent = except && !tests.empty();
    tests.push_back(
        plan::compare(absent ? plan::Function::Equal : plan::Function::Greater, plan::ref(count), plan::integer(0)));
  }
  return plan::keep(plan::filter(counted, plan::all_of(tests)),
                    {counted->columns.begin(), counted->columns.begin() + std::ssize(columns)});
}

}  // namespace

std::size_t width_of(const sql::Values& values) {
  const std::size_t width = values.rows.front().size();
  for (const sql::Exprs& row : values.rows) {
    if (row.size() == width) continue;
    throw compilation_error(errc::kColumnCount,
                            fmt::format("This row of VALUES has {} values, and the first has {}.", row.size(), width),
                            row.front()->location);
  }
  return width;
}

Source bind_values(Binder& binder, const sql::Values& values, const Scope* outer) {
  const Scope scope{.outer = outer, .clause = "VALUES"};
  const std::size_t width = width_of(values);
  std::vector<plan::Exprs> rows(values.rows.size());
  Source result;
  for (std::size_t c = 0; c < width; ++c) {
    plan::Exprs cells;
    for (const sql::Exprs& row : values.rows) cells.push_back(bind_expression(binder, *row[c], scope));
    cells = unify(cells, binder.at(values.rows.front()[c]->location));
    result.columns.push_back({fmt::format("COLUMN{}", c + 1), plan::Column::fresh(cells.front()->type)});
    for (std::size_t r = 0; r < rows.size(); ++r) rows[r].push_back(std::move(cells[r]));
  }
  result.plan = plan::values(std::move(rows), plan_columns(result.columns));
  return result;
}

PlanRef convert_rows(Binder& binder, const Source& rows, const plan::Columns& like, Location location) {
  if (rows.columns.size() != like.size()) {
    throw compilation_error(
        errc::kColumnCount,
        fmt::format("invalid number of result columns for set operator input branches, expected {}, got {}",
                    like.size(), rows.columns.size()),
        location);
  }
  plan::Assignments converted;
  for (std::size_t c = 0; c < like.size(); ++c) {
    const plan::Column& column = rows.columns[c].column;
    plan::ExprRef value = implicit_cast(plan::ref(column), like[c].type, binder.at(location));
    if (column.type != like[c].type) value = plan::with_origin(value, {rows.columns[c].name, location});
    converted.push_back({column.type == like[c].type ? column : plan::Column::fresh(like[c].type), value});
  }
  return plan::project(rows.plan, converted);
}

Source combine_sets(Binder& binder, const sql::SetOperation& operation, std::vector<Source> inputs) {
  const Location location = operation.keyword.location;
  if (operation.by_name) align_by_name(inputs, location);
  Source result{.columns = inputs.front().columns};
  for (std::size_t c = 0; c < result.columns.size(); ++c) {
    plan::Exprs values;
    for (const Source& input : inputs) {
      if (c < input.columns.size()) values.push_back(plan::ref(input.columns[c].column));
    }
    result.columns[c].column = plan::Column::fresh(common_type(values, binder.at(location)));
  }
  const plan::Columns columns = plan_columns(result.columns);
  std::vector<PlanRef> branches;
  branches.reserve(inputs.size());
  for (const Source& input : inputs) branches.push_back(convert_rows(binder, input, columns, location));

  if (operation.kind == SetKind::Except || operation.kind == SetKind::Intersect) {
    binder.note(Construct::Kind::ExceptOrIntersect, operation.keyword.name, location);
    result.plan = compare_sets(operation.kind, std::move(branches), columns);
  } else {
    result.plan = plan::union_all(std::move(branches), columns);
    if (operation.kind == SetKind::Union) result.plan = aggregate_by_value(result.plan, columns);
  }
  for (std::size_t c = 0; c < columns.size(); ++c) result.columns[c].column = result.plan->columns[c];
  return result;
}

}  // namespace firn::bind
