// Binds INSERT, UPDATE and DELETE.

#include "bind/dml/dml.h"

#include "bind/common_tables.h"
#include "bind/dml/dml_target.h"

namespace firn::bind {
namespace {

/// Returns a row of the table for each of `rows`, whose columns go to the fields at `indexes`.
plan::PlanRef fill_fields(DmlTarget& target, const plan::PlanRef& rows, const std::vector<std::size_t>& indexes,
                          Location location) {
  plan::Exprs values(target.fields().size());
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    values[indexes[i]] = target.convert(indexes[i], plan::ref(rows->columns[i]), location);
  }
  for (std::size_t field = 0; field < values.size(); ++field) {
    if (!values[field]) values[field] = target.default_of(field);
  }
  return target.checked_rows(rows, {}, values);
}

/// Binds the VALUES of an INSERT. Each value goes straight to its field's type, so the rows need not agree on one.
plan::PlanRef typed_values(DmlTarget& target, const sql::Values& values, const std::vector<std::size_t>& indexes) {
  const Scope scope{.clause = "VALUES"};
  std::vector<plan::Exprs> rows;
  rows.reserve(values.rows.size());
  for (const sql::Exprs& row : values.rows) {
    plan::Exprs& cells = rows.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) cells.push_back(target.bind_value(indexes[i], *row[i], scope));
  }
  plan::Columns columns;
  for (const std::size_t field : indexes) columns.push_back(plan::Column::fresh(target.fields()[field].type));
  return plan::values(std::move(rows), std::move(columns));
}

/// Returns the target's rows that pass WHERE, each joined with the rows of `from` if there is one.
Source matching_rows(Binder& binder, Source rows, const sql::TableRefPtr& from, const sql::ExprPtr& where) {
  if (from) {
    const Source other = bind_table(binder, *from, nullptr);
    rows.columns = side_by_side(rows.columns, other.columns, from->location);
    rows.plan = plan::join(plan::JoinKind::Inner, rows.plan, other.plan, plan::boolean(true));
  }
  rows.plan = plan::filter(rows.plan, bind_condition(binder, where, {&rows.columns, nullptr, "WHERE"}));
  return rows;
}

plan::PlanRef inserted_rows(DmlTarget& target, const sql::Insert& insert) {
  const sql::Query& query = *insert.rows;
  const auto* values = std::get_if<sql::Values>(&query.body);
  if (values != nullptr && query.with.empty() && query.order_by.empty() && !query.limit) {
    const auto indexes = target.fields_named(insert.columns, width_of(*values), query.location);
    return fill_fields(target, typed_values(target, *values, indexes), indexes, query.location);
  }
  const plan::PlanRef rows = bind_query(target.binder(), query, nullptr).plan;
  return fill_fields(target, rows, target.fields_named(insert.columns, rows->columns.size(), query.location),
                     query.location);
}

/// Returns the changes that delete the rows with these ids.
plan::PlanRef deletes_of(const DmlTarget& target, const plan::PlanRef& rows, const plan::Column& row_id) {
  plan::Assignments changes{{row_id, plan::ref(row_id)}, plan::assign(plan::boolean(false))};
  for (const catalog::Field& field : target.fields()) changes.push_back(plan::assign(plan::null_of(field.type)));
  return plan::project(rows, changes);
}

}  // namespace

plan::PlanRef bind_insert(const DmlContext& context, const sql::Insert& insert) {
  DmlTarget target(context);
  return target.binder().finish(inserted_rows(target, insert));
}

plan::PlanRef bind_partial_overwrite(const DmlContext& context, const sql::Insert& insert) {
  const sql::Deleting& deleting = insert.deleting.value();
  DmlTarget target(context);
  const CommonTable delta{.syntax = deleting.delta ? &*deleting.delta : nullptr};
  const Scoped in_scope(target.binder().place().common_tables, deleting.delta ? &delta : nullptr);
  const Source table = target.scan({insert.table, deleting.target_alias});
  const plan::Column row_id = table.plan->columns.front();
  const plan::PlanRef deletes =
      deletes_of(target, matching_rows(target.binder(), table, nullptr, deleting.where).plan, row_id);
  const plan::PlanRef rows = inserted_rows(target, insert);
  plan::Assignments inserts{plan::assign(plan::null_of(row_id.type)), plan::assign(plan::boolean(true))};
  for (const plan::Column& column : rows->columns) inserts.push_back({column, plan::ref(column)});
  return target.binder().finish(
      plan::union_all({deletes, plan::project(rows, inserts)}, plan::fresh_like(deletes->columns)));
}

Source bind_multi_source(const Names& names, Environment& environment, const sql::MultiInsert& insert) {
  Binder binder(names, environment);
  Source rows = bind_query(binder, *insert.rows, nullptr);
  plan::Exprs earlier;
  for (const sql::MultiInsert::Branch& branch : insert.branches) {
    plan::ExprRef taken = plan::is_true(bind_condition(binder, branch.condition, {&rows.columns, nullptr, "WHEN"}));
    if (insert.first_only || !branch.condition) taken = plan::all_of({plan::negation(plan::any_of(earlier)), taken});
    rows.plan = plan::extend(rows.plan, {plan::assign(taken)});
    earlier.push_back(plan::ref(rows.plan->columns.back()));
  }
  rows.plan = binder.finish(rows.plan);
  return rows;
}

plan::PlanRef bind_into(const DmlContext& context, const Source& rows, const sql::MultiInsert::Into& into) {
  DmlTarget target(context);
  const Location location = into.table.location;
  const auto indexes =
      target.fields_named(into.columns, into.values.empty() ? rows.columns.size() : into.values.size(), location);
  if (into.values.empty())
    return target.binder().finish(
        fill_fields(target, plan::keep(rows.plan, plan_columns(rows.columns)), indexes, location));
  plan::Assignments values;
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    values.push_back(plan::assign(target.bind_value(indexes[i], *into.values[i], {&rows.columns, nullptr, "VALUES"})));
  }
  return target.binder().finish(fill_fields(target, plan::project(rows.plan, values), indexes, location));
}

plan::PlanRef bind_append(const DmlContext& context, const plan::PlanRef& rows, const sql::Identifiers& columns) {
  DmlTarget target(context);
  return target.binder().finish(fill_fields(target, rows, target.fields_named(columns, rows->columns.size(), {}), {}));
}

plan::PlanRef bind_update(const DmlContext& context, const sql::Update& update) {
  DmlTarget target(context);
  const Source table = target.scan(update.target);
  const plan::Column row_id = table.plan->columns.front();
  Source rows = matching_rows(target.binder(), table, update.from, update.where);

  sql::Identifiers names;
  for (const sql::Assignment& assignment : update.assignments) names.push_back(assignment.column);
  const auto indexes = target.fields_named(names, names.size(), {});
  plan::Exprs values;
  for (std::size_t field = 0; field < target.fields().size(); ++field) values.push_back(target.stored_value(field));
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    values[indexes[i]] = target.bind_value(indexes[i], *update.assignments[i].value, {&rows.columns, nullptr, "SET"});
  }

  plan::Exprs joined;
  if (update.from) {
    rows.plan = number_matches(rows.plan, row_id, {}, {});
    const plan::Exprs counts = plan::refs(plan::last_columns(rows.plan, 2));
    rows.plan = plan::filter(rows.plan, plan::compare(plan::Function::Equal, counts[0], plan::integer(1)));
    joined.push_back(counts[1]);
  }
  return target.output(rows.plan, {plan::ref(row_id), plan::boolean(true)}, values, joined);
}

plan::PlanRef bind_delete(const DmlContext& context, const sql::Delete& statement) {
  DmlTarget target(context);
  const Source table = target.scan(statement.target);
  const plan::Column row_id = table.plan->columns.front();
  plan::PlanRef rows = matching_rows(target.binder(), table, statement.from, statement.where).plan;
  if (statement.from) rows = plan::distinct(rows, {row_id});
  return target.binder().finish(deletes_of(target, rows, row_id));
}

plan::ExprRef bind_default(const DmlContext& context, std::size_t field) {
  return DmlTarget(context).default_of(field);
}

void check_defaults(const DmlContext& context) {
  DmlTarget target(context);
  plan::Exprs values;
  for (std::size_t field = 0; field < target.fields().size(); ++field) values.push_back(target.default_of(field));
  std::ignore = target.output(plan::single_row(), {}, values);
}

}  // namespace firn::bind
