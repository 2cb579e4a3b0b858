// Binds calls of functions in Python and JavaScript. A worker gives its results as text, which the plan then converts.

#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/functions/operators.h"
#include "bind/functions/registry.h"
#include "bind/user_functions.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "sql/lexer.h"
#include "types/json.h"

namespace firn::bind {
namespace {

using CodeKind = workers::Code::Kind;

/// Names the function, the roles that call it, and the user and roles that policies see.
std::string audience_of(Binder& binder, const catalog::Function& function) {
  std::vector<std::string> parts{json::number(raw(function.id))};
  for (const std::string& role : binder.place().names.path().roles) parts.push_back(json::string(role));
  if (const Environment& environment = binder.environment(); environment.has_session()) {
    for (const char* context : {"CURRENT_USER", "CURRENT_ROLE", "IS_ROLE_IN_SESSION"})
      parts.push_back(json::string(std::get<std::string>(environment.context_value(context, {}))));
  }
  return json::array(parts);
}

plan::ExprRef user_call(Binder& binder, const catalog::Function& function, const catalog::Overload& overload,
                        CodeKind kind, plan::Exprs args) {
  workers::Code code = code_of(function.name, overload, kind, binder.time_zone());
  code.audience = audience_of(binder, function);
  args.insert(args.begin(), plan::text(code.text()));
  return plan::call(overload.immutable ? plan::Function::UserCall : plan::Function::VolatileUserCall, std::move(args),
                    overload.is_table() ? Type::array() : Type::varchar());
}

/// The session's input formats play no part, since no user wrote this text.
plan::ExprRef from_worker_text(const plan::ExprRef& text, const Type& type, const ScalarContext& context) {
  if (type.is_semi_structured())
    return explicit_cast(bind_scalar_call(*find_function("PARSE_JSON"), {text}, context), type, context);
  if (type == text->type) return text;
  return plan::call(plan::Function::Cast, {text, plan::text(context.environment.time_zone())}, type);
}

/// The rows that a table function gives. Each is an array, of the number of its input row and then its cells.
struct ForeignRows {
  ForeignRows(const plan::PlanRef& input, const plan::ExprRef& call, bool left_join, const ScalarContext& at)
      : context(at) {
    const plan::Assignment all = plan::assign(explicit_cast(call, Type::variant(), context));
    rows = plan::flatten({.input = plan::extend(input, {all}), .value = all.column, .outer = left_join});
    row = plan::ref(plan::last_columns(rows, plan::Flatten::PartCount)[plan::Flatten::Element]);
  }

  [[nodiscard]] plan::ExprRef cell(std::size_t position, const Type& type) const {
    const plan::ExprRef element = bind_subscript(row, plan::integer(static_cast<std::int64_t>(position)), context);
    return from_worker_text(explicit_cast(element, Type::varchar(), context), type, context);
  }

  ScalarContext context;
  plan::PlanRef rows;
  plan::ExprRef row;
};

/// Calls the function once for each partition, and joins each row that it gives to the row that led to it. A row of
/// `end_partition` has only the partition's own columns.
ForeignRows by_partition(Binder& binder, const catalog::Function& function, const catalog::Overload& overload,
                         const plan::Exprs& args, const ForeignInput& input, const ScalarContext& context) {
  if (input.left_join || !plan::outer_columns(input.rows).empty())
    throw sql::unsupported("OVER on a table function in an outer join or a correlated subquery", input.location);
  const plan::Assignment arguments = plan::assign(bind_array(args, context));
  const plan::PlanRef numbered =
      plan::number_rows(plan::extend(plan::extend(input.rows, input.keys), {arguments}), input.partition, input.order);
  const plan::PlanRef to_group = plan::shared(numbered);
  const plan::PlanRef to_join = plan::shared(numbered);
  const auto in = [&](const plan::PlanRef& copy, const plan::Column& column) {
    return copy->columns[std::ranges::find(numbered->columns, column) - numbered->columns.begin()];
  };
  plan::Columns keys;
  plan::Exprs on;
  for (const plan::Column& key : input.partition) {
    keys.push_back(in(to_group, key));
    on.push_back(plan::compare(plan::Function::Same, plan::ref(keys.back()), plan::ref(in(to_join, key))));
  }
  const plan::PlanRef partitions = plan::aggregate(to_group, keys,
                                                   {{plan::AggregateFunction::ArrayAgg,
                                                     {plan::ref(in(to_group, arguments.column))},
                                                     Type::array(),
                                                     false,
                                                     {{to_group->columns.back()}}}});
  ForeignRows found(
      partitions,
      user_call(binder, function, overload, CodeKind::TableOfPartition, {plan::ref(partitions->columns.back())}), false,
      context);
  const plan::ExprRef number =
      plan::call(plan::Function::Add, {found.cell(0, Type::number(9)), plan::integer(1)}, Type::counter());
  const plan::Assignment source = plan::assign(number);
  on.push_back(plan::compare(plan::Function::Equal, plan::ref(source.column), plan::ref(to_join->columns.back())));

  plan::Assignments columns;
  for (const plan::Column& column : input.rows->columns) {
    const bool is_key = std::ranges::count(input.partition, column) > 0;
    columns.push_back({column, plan::ref(in(is_key ? to_group : to_join, column))});
  }
  columns.push_back(plan::assign(found.row));
  found.row = plan::ref(columns.back().column);
  found.rows = plan::project(
      plan::join(plan::JoinKind::Left, plan::extend(found.rows, {source}), to_join, plan::all_of(on)), columns);
  return found;
}

}  // namespace

workers::Code code_of(const std::string& name, const catalog::Overload& overload, CodeKind kind,
                      std::string time_zone) {
  workers::Code code{.kind = kind,
                     .language = overload.language,
                     .name = name,
                     .handler = overload.handler,
                     .body = overload.body,
                     .returns_table = overload.is_table(),
                     .strict = overload.strict,
                     .packages = overload.packages,
                     .time_zone = std::move(time_zone)};
  for (const catalog::Field& field : overload.parameters) code.parameters.push_back({field.name, field.type});
  for (const catalog::Field& field : overload.columns) code.results.push_back({field.name, field.type});
  if (!overload.is_table()) code.results.push_back({name, overload.result});
  for (const catalog::Import& file : overload.imports) code.imports.push_back({file.name, file.digest});
  return code;
}

plan::ExprRef call_foreign_function(Binder& binder, const catalog::Function& function,
                                    const catalog::Overload& overload, const plan::Exprs& args, Location location) {
  // Snowflake refreshes incrementally with a volatile function only in the select list.
  if (!overload.immutable && binder.place().in_filter)
    binder.note(Construct::Kind::VolatileFunction, function.name, location);
  return from_worker_text(user_call(binder, function, overload, CodeKind::Scalar, args), overload.result,
                          binder.at(location));
}

Source call_foreign_table_function(Binder& binder, const catalog::Function& function, const catalog::Overload& overload,
                                   const plan::Exprs& args, const ForeignInput& input) {
  const ScalarContext context = binder.at(input.location);
  const ForeignRows found =
      input.has_over ? by_partition(binder, function, overload, args, input, context)
                     : ForeignRows(input.rows, user_call(binder, function, overload, CodeKind::TableOfRow, args),
                                   input.left_join, context);
  Source result;
  plan::Assignments cells;
  for (const catalog::Field& column : overload.columns) {
    cells.push_back(plan::assign(found.cell(cells.size() + 1, column.type)));
    result.columns.push_back({column.name, cells.back().column, {function.name}});
  }
  result.plan = plan::extend(found.rows, cells);
  return result;
}

}  // namespace firn::bind
