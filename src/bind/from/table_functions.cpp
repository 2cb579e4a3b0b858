// Binds FLATTEN and similar functions, GENERATOR, and the table functions that the environment runs.

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "base/words.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/functions/operators.h"
#include "bind/functions/registry.h"
#include "bind/structured.h"
#include "bind/text_match.h"
#include "sql/lexer.h"
#include "types/structure.h"

namespace firn::bind {
namespace {

/// Returns the call's argument for each parameter, by position or by name; null where it has none.
sql::Exprs match_arguments(const sql::Call& call, const std::vector<std::string>& parameters) {
  sql::Exprs matched(parameters.size());
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const auto wrong = [&](const std::string& problem) {
      return compilation_error(errc::kWrongArguments, problem, call.args[i]->location);
    };
    const std::string name = call.arg_names.empty() ? "" : call.arg_names[i];
    const auto index =
        name.empty() ? i : static_cast<std::size_t>(std::ranges::find(parameters, name) - parameters.begin());
    if (index >= parameters.size()) {
      throw wrong(name.empty() ? fmt::format("too many arguments for function {}", call.name.last())
                               : fmt::format("invalid argument {} for function {}{}", name, call.name.last(),
                                             did_you_mean(name, parameters)));
    }
    if (matched[index]) throw wrong(fmt::format("argument {} is given twice", parameters[index]));
    matched[index] = call.args[i];
  }
  return matched;
}

Value constant(Binder& binder, const sql::ExprPtr& arg, const Type& type, std::string_view name) {
  return arg ? bind_constant(binder, *arg, type, name) : Value{};
}

std::string text_argument(Binder& binder, const sql::ExprPtr& arg, std::string_view name) {
  const Value value = constant(binder, arg, Type::varchar(), name);
  return is_null(value) ? "" : std::get<std::string>(value);
}

plan::Flatten::Mode flatten_mode(Binder& binder, const sql::ExprPtr& arg) {
  const std::string mode = ascii_upper(text_argument(binder, arg, "MODE"));
  if (mode == "OBJECT") return plan::Flatten::Mode::Object;
  if (mode == "ARRAY") return plan::Flatten::Mode::Array;
  if (mode == "BOTH" || mode.empty()) return plan::Flatten::Mode::Both;
  throw compilation_error(errc::kInvalidValue, "The MODE of FLATTEN must be 'OBJECT', 'ARRAY' or 'BOTH'.",
                          arg->location);
}

/// FLATTEN's own OUTER fills SEQ, PATH and THIS in a row without an element; a left join leaves them NULL.
void blank_unmatched(Source& rows, const plan::Columns& parts) {
  const plan::ExprRef unmatched = plan::all_of(
      {plan::is_null(plan::ref(parts[plan::Flatten::Key])), plan::is_null(plan::ref(parts[plan::Flatten::Index]))});
  plan::Assignments blanked;
  for (NamedColumn& column : rows.columns) {
    if (column.name != "SEQ" && column.name != "PATH" && column.name != "THIS") continue;
    blanked.push_back(
        plan::assign(plan::if_else(unmatched, plan::null_of(column.column.type), plan::ref(column.column))));
    column.column = blanked.back().column;
  }
  rows.plan = plan::extend(rows.plan, blanked);
}

Source generator(Binder& binder, const sql::Call& call) {
  const sql::Exprs args = match_arguments(call, {"ROWCOUNT", "TIMELIMIT"});
  binder.note(Construct::Kind::Generator, "GENERATOR", call.name.location);
  const Value count = constant(binder, args[0], Type::counter(), "ROWCOUNT");
  // With a ROWCOUNT, the rows are taken to be made within any TIMELIMIT.
  if (!is_null(constant(binder, args[1], Type::counter(), "TIMELIMIT")) && is_null(count) &&
      !binder.place().only_checking)
    throw sql::unsupported("GENERATOR with a TIMELIMIT and no ROWCOUNT", args[1]->location);
  const auto rows = is_null(count) ? 0 : static_cast<std::int64_t>(std::get<Int128>(count));
  if (rows < 0) throw compilation_error(errc::kInvalidValue, "ROWCOUNT cannot be negative.", args[0]->location);
  return {plan::make(plan::Series{rows}, {plan::Column::fresh(Type::counter())})};
}

bool is_named(const sql::Call& call, std::string_view name) {
  return call.name.parts.size() == 1 && same_ignoring_case(call.name.last(), name);
}

bool works_on_rows(const sql::Call& call) {
  return call.name.parts.size() == 1 &&
         is_one_of(ascii_upper(call.name.last()), "FLATTEN GETNEXTVAL SPLIT_TO_TABLE STRTOK_SPLIT_TO_TABLE");
}

/// Completes `node` with its input and value. Its parts are the plan's last columns.
Source expand(Binder& binder, plan::Flatten node, const plan::PlanRef& input, const plan::ExprRef& value, bool blank) {
  const plan::PlanRef numbered = plan::window(input, {}, {{{plan::AggregateFunction::RowNumber, {}, Type::counter()}}});
  const plan::Assignment flattened = plan::assign(value);
  node.input = plan::extend(numbered, {flattened});
  node.value = flattened.column;

  Source rows{plan::flatten(std::move(node))};
  const plan::Columns parts = plan::last_columns(rows.plan, plan::Flatten::PartCount);
  rows.columns = {{"SEQ", numbered->columns.back()},        {"KEY", parts[plan::Flatten::Key]},
                  {"PATH", parts[plan::Flatten::Path]},     {"INDEX", parts[plan::Flatten::Index]},
                  {"VALUE", parts[plan::Flatten::Element]}, {"THIS", parts[plan::Flatten::This]}};
  if (blank) blank_unmatched(rows, parts);
  binder.add_sequence(rows.columns.front().column, numbered->columns.back());
  return rows;
}

/// Gives VALUE the element type of a structured array or map, and KEY the key type of a map.
Source with_part_types(Source rows, const Type& flattened) {
  if (!flattened.structure || has_form(flattened, Structure::Form::Object)) return rows;
  plan::Assignments typed;
  for (NamedColumn& column : rows.columns) {
    const bool is_key = column.name == "KEY" && has_form(flattened, Structure::Form::Map);
    if (!is_key && column.name != "VALUE") continue;
    const Type& type = is_key ? flattened.structure->map_key() : flattened.structure->element().type;
    column.column = typed.emplace_back(plan::assign(typed_part(plan::ref(column.column), type))).column;
  }
  rows.plan = plan::extend(rows.plan, typed);
  return rows;
}

Source split_to_table(Binder& binder, const sql::Call& call, const plan::PlanRef& input, const Scope& scope,
                      bool left_join) {
  const ScalarContext context = binder.at(call.name.location);
  if (!call.arg_names.empty()) throw sql::unsupported("named arguments to " + call.name.last(), context.location);
  const FunctionInfo& split = *find_function(is_named(call, "SPLIT_TO_TABLE") ? "SPLIT" : "STRTOK_TO_ARRAY");
  const plan::ExprRef pieces = bind_scalar_call(split, bind_expressions(binder, call.args, scope), context);
  const Source rows =
      expand(binder, {.outer = left_join}, input, explicit_cast(pieces, Type::variant(), context), left_join);
  const auto part = [&](const char* name) { return plan::ref(column_named(rows.columns, {name}).column); };
  const plan::Assignment index =
      plan::assign(bind_arithmetic(Arithmetic::Add, part("INDEX"), number_literal("1"), context));
  const plan::Assignment value = plan::assign(explicit_cast(part("VALUE"), Type::varchar(), context));
  return {plan::extend(rows.plan, {index, value}),
          {rows.columns.front(), {"INDEX", index.column}, {"VALUE", value.column}}};
}

Source next_values(Binder& binder, const sql::Call& call, const plan::PlanRef& input) {
  const auto* sequence = call.args.size() == 1 ? call.args.front()->as<sql::ColumnName>() : nullptr;
  if (sequence == nullptr)
    throw compilation_error(errc::kWrongArguments, "GETNEXTVAL takes the name of a sequence.", call.name.location);
  const plan::Assignment next = plan::assign(bind_next_value(binder, sequence->name));
  return {plan::extend(input, {next}), {{"NEXTVAL", next.column}}};
}

/// Renames columns so that a query can name each. An earlier result may have two columns of one name, or a name in
/// lower case that the session cannot spell.
Table with_reachable_names(Table table, const Conventions& conventions) {
  std::set<std::string> taken;
  for (std::string& name : table.names) {
    const std::string first = conventions.fold_quoted_names ? utf8::upper(name) : name;
    name = first;
    for (int n = 1; !taken.insert(name).second; ++n) name = fmt::format("{}_{}", first, n);
  }
  return table;
}

/// Streams the rows to the engine. As literals, each cell would cost the engine's parser thousands of times its size.
plan::PlanRef fed_rows(Table table, const plan::Columns& columns) {
  // The row number comes first, so that ties break in the rows' own order.
  const plan::Column number = plan::Column::fresh(Type::counter());
  table.types.insert(table.types.begin(), number.type);
  const auto open = [rows = std::make_shared<const std::vector<Row>>(std::move(table.rows))] {
    return [rows, next = std::size_t{0}](Row& row) mutable {
      if (next == rows->size()) return false;
      row.front() = Int128{next};
      std::ranges::copy((*rows)[next++], row.begin() + 1);
      return true;
    };
  };
  const plan::FileSource source{.format = plan::FileSource::Format::Fed,
                                .feed = std::make_shared<plan::Feed>(plan::Feed{std::move(table.types), open})};
  return plan::keep(plan::make(plan::FileScan{source}, plan::merge({number}, columns)), columns);
}

}  // namespace

Source source_of(Table table) {
  Source result;
  for (std::size_t c = 0; c < table.names.size(); ++c) {
    result.columns.push_back({table.names[c], plan::Column::fresh(table.types[c])});
  }
  constexpr std::size_t kMostLiterals = 200;
  if (table.rows.size() * table.names.size() > kMostLiterals)
    return {fed_rows(std::move(table), plan_columns(result.columns)), result.columns};
  std::vector<plan::Exprs> rows;
  for (Row& row : table.rows) {
    plan::Exprs& cells = rows.emplace_back();
    for (std::size_t c = 0; c < row.size(); ++c) cells.push_back(plan::literal(std::move(row[c]), table.types[c]));
  }
  result.plan = plan::values(std::move(rows), plan_columns(result.columns));
  return result;
}

bool is_flatten(const sql::TableRef& table) {
  const auto* function = std::get_if<sql::TableFunction>(&table.node);
  return function != nullptr && works_on_rows(function->call);
}

Source bind_flatten(Binder& binder, const sql::Call& call, const plan::PlanRef& input, const Scope& scope,
                    bool left_join) {
  if (is_named(call, "GETNEXTVAL")) return next_values(binder, call, input);
  if (!is_named(call, "FLATTEN")) return split_to_table(binder, call, input, scope, left_join);
  const ScalarContext context = binder.at(call.name.location);
  const sql::Exprs args = match_arguments(call, {"INPUT", "PATH", "OUTER", "RECURSIVE", "MODE"});
  if (!args[0])
    throw compilation_error(errc::kWrongArguments, "missing argument INPUT for function FLATTEN", context.location);
  plan::ExprRef value = bind_expression(binder, *args[0], scope);
  if (!value->type.is_semi_structured() && value->type.kind != TypeKind::Null) {
    throw compilation_error(
        errc::kWrongArguments,
        fmt::format("invalid type [{}] for parameter 'INPUT': FLATTEN takes a VARIANT, OBJECT or ARRAY",
                    to_string(value->type)),
        args[0]->location);
  }
  const bool outer = constant(binder, args[2], Type::boolean(), "OUTER") == Value(true);
  plan::Flatten node{.path = text_argument(binder, args[1], "PATH"),
                     .outer = outer || left_join,
                     .recursive = constant(binder, args[3], Type::boolean(), "RECURSIVE") == Value(true),
                     .mode = flatten_mode(binder, args[4])};
  if (!value->type.structure) value = explicit_cast(value, Type::variant(), context);
  if (!node.path.empty()) value = bind_path(value, string_literal(node.path), context);
  const Type flattened = node.recursive ? Type::variant() : value->type;
  value = explicit_cast(value, Type::variant(), context);
  return with_part_types(expand(binder, std::move(node), input, value, left_join && !outer), flattened);
}

Source bind_table_function(Binder& binder, const sql::Call& call, const Scope* outer) {
  if (works_on_rows(call)) {
    return bind_flatten(binder, call, plan::single_row(), {.outer = outer, .clause = "FROM"}, false);
  }
  if (is_named(call, "GENERATOR")) return generator(binder, call);
  if (auto rows = bind_foreign_table(binder, call, plan::single_row(), {.outer = outer, .clause = "FROM"}, false))
    return *std::move(rows);
  if (const catalog::Function* own = binder.place().names.find_called(call.name)) {
    binder.place().names.access().require(*own, catalog::kUsage);
    return inline_table_function(binder, *own, call,
                                 bind_expressions(binder, call.args, {.outer = outer, .clause = "FROM"}));
  }
  const TableFunction function = binder.environment().table_function(call.name);
  std::vector<std::string> names;
  for (const Parameter& parameter : function.parameters) names.push_back(parameter.name);
  const sql::Exprs args = match_arguments(call, names);
  Row values;
  for (std::size_t i = 0; i < args.size(); ++i) {
    values.push_back(constant(binder, args[i], function.parameters[i].type, names[i]));
  }
  return source_of(with_reachable_names(function.run(values), binder.conventions()));
}

}  // namespace firn::bind
