#include "bind/dml/dml_target.h"

#include <fmt/core.h>

#include <numeric>
#include <ranges>

#include "base/error.h"
#include "bind/accesses.h"
#include "bind/coercion.h"
#include "bind/text_match.h"
#include "catalog/columns.h"
#include "catalog/governance.h"
#include "plan/traverse.h"
#include "sql/parser.h"

namespace firn::bind {
Source DmlTarget::scan(const sql::Target& target) {
  Source rows = scan_table(binder_, table_, true);
  stored_ = plan_columns(rows.columns);
  // A custom incremental table's own statement must see the table whole.
  if (binder_.place().custom == nullptr) rows = protect(binder_, table_, std::move(rows));
  binder_.require_select_to_use(table_, plan_columns(rows.columns));
  scanned_ = plan::ids_of(rows.plan->columns);
  if (AccessRecorder* recorder = binder_.access_recorder())
    recorder->read(binder_.place().names.catalog(), table_, rows.columns, true);
  apply_aliases(rows.columns, {.alias = target.alias});
  return rows;
}

std::vector<std::size_t> DmlTarget::fields_named(const sql::Identifiers& names, std::size_t value_count,
                                                 Location location) const {
  std::vector<std::string> known;
  for (const catalog::Field& field : fields()) known.push_back(field.name);
  std::vector<std::size_t> indexes(names.empty() ? known.size() : 0);
  std::iota(indexes.begin(), indexes.end(), 0);
  for (const sql::Identifier& name : names) {
    const auto index = static_cast<std::size_t>(std::ranges::find(known, name.name) - known.begin());
    if (index == known.size()) throw invalid_identifier({{name.name}, name.location}, did_you_mean(name.name, known));
    if (std::ranges::find(indexes, index) != indexes.end()) {
      throw compilation_error(errc::kDuplicateColumn, fmt::format("duplicate column name '{}'", name.name),
                              name.location);
    }
    indexes.push_back(index);
  }
  if (indexes.size() != value_count) {
    throw compilation_error(errc::kInsertArity,
                            fmt::format("Insert value list does not match column list expecting {} but got {}",
                                        indexes.size(), value_count),
                            location);
  }
  if (AccessRecorder* recorder = binder_.access_recorder())
    recorder->write(binder_.place().names.catalog(), table_, indexes);
  return indexes;
}

plan::ExprRef DmlTarget::convert(std::size_t field, const plan::ExprRef& value, Location location) {
  return assignment_cast(value, fields()[field].type, table_.name, fields()[field].name, binder_.at(location));
}

plan::ExprRef DmlTarget::default_of(std::size_t field) {
  if (const auto& identity = fields()[field].identity)
    return convert(field, next_value(table_.id, fields()[field].id, *identity), {});
  const std::string& text = fields()[field].default_sql;
  if (text.empty()) return plan::null_of(fields()[field].type);
  plan::ExprRef& known = defaults_[field];
  // The default is bound with the rights of the table's owner, so that whoever may insert gets it.
  const Scoped as_owner(binder_.place().names, binder_.place().names.inside(table_));
  if (!known) known = convert(field, bind_expression(binder_, *sql::parse_expression(text), {.clause = "DEFAULT"}), {});
  return known;
}

plan::ExprRef DmlTarget::bind_value(std::size_t field, const sql::Expr& expr, const Scope& scope) {
  if (expr.as<sql::Default>() != nullptr) return default_of(field);
  return convert(field, bind_expression(binder_, expr, scope), expr.location);
}

bool DmlTarget::tells_of_stored_values(const plan::ExprRef& check, const plan::Columns& row,
                                       const plan::Exprs& values) const {
  bool reads_stored = false;
  bool reads_new = false;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (!plan::reads_any(check, {row[i].id})) continue;
    const bool is_stored = plan::reads_any(values[i], scanned_);
    reads_stored = reads_stored || is_stored;
    reads_new = reads_new || !is_stored || values[i]->as<plan::ColumnRef>() == nullptr;
  }
  return reads_stored && (reads_new || plan::may_raise(check));
}

plan::ExprRef DmlTarget::checked(plan::ExprRef value, const plan::Columns& row, const plan::Exprs& values,
                                 const plan::ExprRef& stays) {
  const catalog::Access writer = binder_.place().names.access();
  for (const catalog::Key& key : std::views::reverse(table_.keys)) {
    if (key.kind != catalog::Key::Kind::Check) continue;
    NamedColumns columns;
    for (std::size_t i = 0; i < row.size(); ++i) columns.push_back({fields()[i].name, row[i], {table_.name}});
    const Scoped own_names(binder_.place().names, Names::inside(binder_.place().names.catalog(), table_));
    const plan::ExprRef holds =
        bind_condition(binder_, sql::parse_expression(key.condition), {&columns, nullptr, "CHECK"});
    if (plan::has_subquery(holds) || plan::is_volatile(holds)) {
      throw compilation_error(errc::kMisplaced,
                              "A CHECK constraint cannot have a subquery, or a function such as RANDOM.");
    }
    if (tells_of_stored_values(holds, row, values)) {
      writer.require(table_, "SELECT");
      const catalog::Catalog& catalog = binder_.place().names.catalog();
      const auto is_masked = [&](FieldId id) {
        const catalog::Field& field = *catalog::find_field(fields(), id);
        return catalog::mask_of(catalog, table_, field.name, field.type).has_value();
      };
      if (std::ranges::any_of(key.fields, is_masked)) writer.require(account_of(catalog), "APPLY MASKING POLICY");
    }
    const plan::ExprRef message = plan::text(
        fmt::format("Operation on table {} failed because CHECK constraint {}, which requires {}, was violated",
                    table_.name, catalog::key_name(table_, key), key.condition));
    value = plan::if_else(plan::all_of({stays, plan::negation(holds)}),
                          plan::fail(errc::kCheckViolated, message, value->type), value);
  }
  return value;
}

plan::PlanRef DmlTarget::output(const plan::PlanRef& rows, const plan::Exprs& before, const plan::Exprs& values,
                                const plan::Exprs& after, const plan::ExprRef& stays) {
  return binder_.finish(checked_rows(rows, before, values, after, stays));
}

plan::PlanRef DmlTarget::checked_rows(const plan::PlanRef& rows, const plan::Exprs& before, const plan::Exprs& values,
                                      const plan::Exprs& after, const plan::ExprRef& stays) {
  plan::Assignments computed;
  plan::Assignments outputs;
  plan::Columns row;
  const bool has_checks = std::ranges::count(table_.keys, catalog::Key::Kind::Check, &catalog::Key::kind) != 0;
  for (const plan::ExprRef& expr : before) outputs.push_back(plan::assign(expr));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const catalog::Field& field = fields()[i];
    plan::ExprRef value = values[i];
    if (!field.nullable || has_checks) {
      // The check reads a column, so that a volatile value is computed once.
      computed.push_back(plan::assign(value));
      row.push_back(computed.back().column);
      value = plan::ref(row.back());
    }
    if (!field.nullable) {
      const plan::ExprRef message = plan::text(
          fmt::format("DML operation to table {} failed on column {} with error: NULL result in a non-nullable column",
                      table_.name, field.name));
      value = plan::if_else(plan::all_of({stays, plan::is_null(value)}),
                            plan::fail(errc::kNullNotAllowed, message, field.type), value);
    }
    outputs.push_back({plan::Column::fresh(field.type), value});
  }
  if (has_checks) outputs.back().expr = checked(outputs.back().expr, row, values, stays);
  for (const plan::ExprRef& expr : after) outputs.push_back(plan::assign(expr));
  return plan::project(plan::extend(rows, computed), outputs);
}

plan::PlanRef number_matches(const plan::PlanRef& rows, const plan::Column& row_id, const plan::Ordering& order,
                             const plan::Columns& counted) {
  std::vector<plan::WindowCall> calls{{{plan::AggregateFunction::RowNumber, {}, Type::counter()}, order},
                                      {plan::count_rows(), {}, plan::Frame{}}};
  for (const plan::Column& column : counted) {
    calls.push_back({{plan::AggregateFunction::Count, {plan::ref(column)}, Type::counter()}, {}, plan::Frame{}});
  }
  return plan::window(rows, {row_id}, std::move(calls));
}

}  // namespace firn::bind
