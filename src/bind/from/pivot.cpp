// PIVOT is an aggregate with a conditional call for each value. UNPIVOT is a cross join with the columns' names.

#include "base/error.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/from/instants.h"
#include "bind/functions/operators.h"
#include "bind/groups.h"
#include "plan/traverse.h"
#include "types/value_text.h"

namespace firn::bind {
namespace {

using plan::ExprRef;

struct PivotValue {
  std::string name;
  ExprRef value;
};

/// Snowflake names a column after its value as a literal, quotes and all.
std::string name_of(const Value& value, const Type& type, const Binder& binder) {
  const std::string text = value_text(value, type, binder.time_zone());
  return is_null(value) || type.is_numeric() || type.kind == TypeKind::Boolean ? text : "'" + text + "'";
}

std::vector<PivotValue> listed_values(Binder& binder, const sql::Pivot& pivot) {
  std::vector<PivotValue> values;
  for (const sql::SelectItem& item : pivot.values) {
    const ExprRef value = bind_expression(binder, *item.expr, {.clause = "PIVOT"});
    values.push_back({item.alias.value_or(std::string(item.expr->text)), value});
  }
  return values;
}

std::vector<PivotValue> found_values(Binder& binder, const sql::Pivot& pivot, const Source& input,
                                     const plan::Column& column) {
  plan::PlanRef rows;
  if (pivot.values_query) {
    rows = bind_query(binder, *pivot.values_query, nullptr).plan;
    if (rows->columns.size() != 1) {
      throw compilation_error(errc::kColumnCount, "The subquery of PIVOT must have one column.",
                              pivot.values_query->location);
    }
  } else {
    const sql::OrderItem order = pivot.any_order.empty() ? sql::OrderItem{} : pivot.any_order.front();
    const auto* key = order.expr ? order.expr->as<sql::ColumnName>() : nullptr;
    if (order.expr && (key == nullptr || key->name.last() != pivot.column.name)) {
      throw compilation_error(errc::kBadOrderBy, "ANY can only be ordered by the pivot column.", order.expr->location);
    }
    rows = aggregate_by_value(input.plan, {column});
    rows = plan::sort(rows, {sort_key(binder, rows->columns.front(), order)});
  }
  const Type type = rows->columns.front().type;
  std::vector<PivotValue> values;
  std::set<std::string> names;
  for (const Row& row : binder.environment().evaluate(rows, "a PIVOT without a fixed list", pivot.column.location)) {
    std::string name = name_of(row.front(), type, binder);
    if (!names.insert(name).second) continue;
    check_columns(names.size(), pivot.column.location);
    values.push_back({std::move(name), plan::literal(row.front(), type)});
  }
  return values;
}

const sql::Call& aggregate_call(const sql::Expr& expr) {
  const auto* call = expr.as<sql::Call>();
  const FunctionInfo* function = call != nullptr ? find_function(call->name.last()) : nullptr;
  if (function != nullptr && function->kind == FunctionKind::Aggregate && !call->over && call->within_group.empty() &&
      call->args.size() == 1) {
    return *call;
  }
  throw compilation_error(errc::kMisplaced, "PIVOT needs an aggregate function with one argument.", expr.location);
}

}  // namespace

Source bind_pivot(Binder& binder, const sql::Pivot& pivot, const Scope* outer) {
  const Source input = bind_table(binder, *pivot.input, outer);
  const ScalarContext context = binder.at(pivot.aggregate.expr->location);
  const sql::Call& call = aggregate_call(*pivot.aggregate.expr);
  const ExprRef measure = call.args.front()->as<sql::Star>() != nullptr
                              ? plan::boolean(true)
                              : bind_expression(binder, *call.args.front(), {&input.columns, outer, "PIVOT"});
  const plan::Column column = column_named(input.columns, pivot.column).column;
  binder.use(plan::ref(column), pivot.column.location);

  Groups groups(input);
  SelectList outputs;
  plan::Exprs keys;
  const plan::ColumnSet measured = plan::columns_read(measure);
  for (const NamedColumn* other : columns_of(input.columns, {})) {
    if (other->column == column || measured.contains(other->column.id)) continue;
    keys.push_back(plan::ref(other->column));
    outputs.add({other->name, keys.back()});
  }
  groups.group_by({keys});
  outputs.rewrite([&](const ExprRef& key, Location place) { return groups.lift(key, place); });

  const ExprRef fallback =
      pivot.default_on_null ? bind_expression(binder, *pivot.default_on_null, {.clause = "PIVOT"}) : nullptr;
  const std::string suffix = pivot.aggregate.alias ? "_" + *pivot.aggregate.alias : "";
  for (const PivotValue& value :
       pivot.values.empty() ? found_values(binder, pivot, input, column) : listed_values(binder, pivot)) {
    const ExprRef matches = bind_comparison(plan::Function::Same, plan::ref(column), value.value, context);
    const AggregateUse use{{plan::if_else(matches, measure, plan::null_of(measure->type))}, call.distinct};
    ExprRef cell = bind_aggregate_call(*find_function(call.name.last()), use, groups, context);
    if (fallback) cell = plan::coalesce(cell, implicit_cast(fallback, cell->type, context));
    outputs.add({value.name + suffix, cell});
  }

  Source result{outputs.project(groups.build(input.plan))};
  for (std::size_t i = 0; i < outputs.items().size(); ++i) {
    result.columns.push_back({outputs.items()[i].name, result.plan->columns[i]});
  }
  return result;
}

Source bind_unpivot(Binder& binder, const sql::Unpivot& unpivot, Location location, const Scope* outer) {
  Source rows = bind_table(binder, *unpivot.input, outer);
  binder.note(Construct::Kind::Unpivot, "UNPIVOT", location);
  const plan::Column number = plan::Column::fresh(Type::counter());
  const plan::Column name = plan::Column::fresh(Type::varchar());
  std::vector<plan::Exprs> names;
  CaseBranches branches;
  for (const sql::SelectItem& item : unpivot.columns) {
    const auto* written = item.expr->as<sql::ColumnName>();
    if (written == nullptr)
      throw compilation_error(errc::kMisplaced, "UNPIVOT takes the names of columns.", item.expr->location);
    const plan::Column column = column_named(rows.columns, {written->name.last(), item.expr->location}).column;
    binder.use(plan::ref(column), item.expr->location);
    names.push_back({plan::integer(std::ssize(names)), plan::text(item.alias.value_or(written->name.last()))});
    branches.emplace_back(names.back().front(), plan::ref(column));
    std::erase_if(rows.columns, [&](const NamedColumn& other) { return other.column == column; });
  }
  const plan::Assignment value = plan::assign(bind_case(plan::ref(number), branches, nullptr, binder.at(location)));
  rows.plan = plan::join(plan::JoinKind::Inner, rows.plan, plan::values(names, {number, name}), plan::boolean(true));
  rows.plan = plan::extend(rows.plan, {value});
  if (!unpivot.include_nulls) rows.plan = plan::filter(rows.plan, plan::is_not_null(plan::ref(value.column)));
  rows.columns.push_back({unpivot.name_column.name, name});
  rows.columns.push_back({unpivot.value_column.name, value.column});
  return rows;
}

}  // namespace firn::bind
