// Binds calls of SQL functions. A call is replaced by the function's body, so later passes see plain expressions and
// queries.

#include "bind/user_functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/join.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/functions/lowering.h"
#include "plan/build.h"
#include "plan/sharing.h"
#include "plan/traverse.h"
#include "sql/lexer.h"
#include "sql/parser.h"

namespace firn::bind {
namespace {

using catalog::Overload;
using plan::ExprRef;
using plan::Exprs;

constexpr std::size_t kMostNested = 40;

/// Returns the cost of an implicit conversion, or nothing if there is none. One that keeps the sort of value costs less
/// than one that does not.
std::optional<int> conversion_cost(const Type& from, const Type& to) {
  if (from.kind == to.kind && from.structure == to.structure) return 0;
  if (!converts_implicitly(from, to)) return std::nullopt;
  const bool alike = (from.is_numeric() && to.is_numeric()) ||
                     (to.is_timestamp() && (from.is_timestamp() || from.kind == TypeKind::Date)) ||
                     (from.is_semi_structured() && to.is_semi_structured());
  if (alike || from.kind == TypeKind::Null) return 10;
  return to.kind == TypeKind::Boolean ? 30 : 20;
}

std::optional<OverloadMatch> match(const Overload& overload, const sql::Call& call, const Exprs& args) {
  const auto& parameters = overload.parameters;
  OverloadMatch found{&overload, Exprs(parameters.size())};
  for (std::size_t i = 0; i < args.size(); ++i) {
    const bool named = !call.arg_names.empty() && !call.arg_names[i].empty();
    const auto index =
        named ? static_cast<std::size_t>(std::ranges::find(parameters, call.arg_names[i], &catalog::Field::name) -
                                         parameters.begin())
              : i;
    if (index >= parameters.size() || found.args[index]) return std::nullopt;
    const std::optional<int> cost = conversion_cost(args[i]->type, parameters[index].type);
    if (!cost) return std::nullopt;
    found.args[index] = args[i];
    found.cost += *cost;
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (found.args[i]) continue;
    if (parameters[i].default_sql.empty()) return std::nullopt;
    ++found.cost;
  }
  return found;
}

OverloadMatch choose(Binder& binder, const catalog::Function& function, const sql::Call& call, const Exprs& args,
                     bool table) {
  const Location location = call.name.location;
  if ((call.over && !table) || call.distinct || call.ignore_nulls || !call.within_group.empty()) {
    throw compilation_error(
        errc::kBadWindow, fmt::format("Function {} is not an aggregate or window function.", function.name), location);
  }
  OverloadMatch best = best_overload(function.name, function.overloads, call, args);
  binder.place().names.access().require_to_call(function, *best.overload);
  if (call.over && best.overload->language == sql::Language::Sql)
    throw sql::unsupported("OVER on a table function in SQL", location);
  if (best.overload->is_table() != table) {
    throw compilation_error(errc::kMisplaced,
                            fmt::format(fmt::runtime(table ? "{0} is not a table function."
                                                           : "{0} is a table function: write FROM TABLE({0}(...))."),
                                        function.name),
                            location);
  }
  binder.depend_on(function.id);
  return best;
}

/// Returns the expression, if that is all that a query selects.
const sql::Expr* without_select(const sql::Expr* body) {
  const auto* subquery = body->as<sql::Subquery>();
  if (subquery == nullptr || subquery->kind != sql::Subquery::Kind::Scalar) return body;
  const sql::Query& query = *subquery->query;
  const auto* select = std::get_if<sql::Select>(&query.body);
  const bool bare = select != nullptr && select->items.size() == 1 && !select->from && !select->where &&
                    !select->group_by && !select->having && !select->qualify && query.with.empty() && !query.limit;
  return bare ? without_select(select->items.front().expr.get()) : body;
}

/// An engine may run a correlated subquery for all the values that its arguments could have, and test each result.
/// A barrier over it keeps the caller's expressions to the results for the arguments that were given.
ExprRef behind_barriers(const ExprRef& body) {
  return plan::substitute(body, [](const ExprRef& part) -> ExprRef {
    const auto* node = part->as<plan::Subquery>();
    if (node == nullptr || node->kind != plan::Subquery::Kind::Scalar) return nullptr;
    if (plan::outer_columns(node->plan).empty()) return part;
    const ExprRef guarded = plan::subquery({node->kind, plan::barrier(node->plan)}, part->type);
    return part->origin ? plan::with_origin(guarded, *part->origin) : guarded;
  });
}

bool is_behind_barrier(const plan::Expr& expr) {
  const auto* node = expr.as<plan::Subquery>();
  return node != nullptr && node->plan->as<plan::Barrier>() != nullptr;
}

/// Puts the binder inside a function, for as long as it lives.
class Inliner {
 public:
  Inliner(Binder& binder, const catalog::Function& function, const Overload& overload, Location location)
      : binder_(binder),
        function_(function),
        overload_(overload),
        context_(binder.at(location)),
        names_(binder.place().names, binder.place().names.inside(function)),
        no_tables_(binder.place().common_tables, nullptr),
        parameters_(binder.place().parameters, {}),
        overloads_(binder.place().overloads, binder.place().overloads) {
    auto& open = binder.place().overloads;
    if (std::ranges::count(open, &overload) != 0) {
      throw compilation_error(errc::kViewExpansion, fmt::format("Function '{}' calls itself.", function.name),
                              location);
    }
    if (open.size() >= kMostNested) {
      throw compilation_error(errc::kSyntax, fmt::format("Functions are nested more than {} deep.", kMostNested),
                              location);
    }
    open.push_back(&overload);
  }

  /// Returns the arguments in the parameters' types, with the defaults filled in.
  Exprs complete(Exprs args) {
    for (std::size_t i = 0; i < args.size(); ++i) {
      const catalog::Field& parameter = overload_.parameters[i];
      if (!args[i])
        args[i] = bind_expression(binder_, *sql::parse_expression(parameter.default_sql, overload_.conventions),
                                  {.clause = "DEFAULT"});
      args[i] = implicit_cast(args[i], parameter.type, context_);
    }
    return args;
  }

  /// The arguments from `first` on that are volatile are evaluated once, however often the body uses them.
  ExprRef value(Exprs args, std::size_t first = 0) {
    const auto found = std::find_if(args.begin() + static_cast<std::ptrdiff_t>(first), args.end(),
                                    [](const ExprRef& arg) { return plan::is_volatile(arg); });
    if (found == args.end()) return value_after_barriers(args);
    return with_value(ExprRef(*found), [&](const ExprRef& once) {
      if (plan::is_volatile(once)) throw volatile_argument();
      *found = once;
      return value(args, static_cast<std::size_t>(found - args.begin()) + 1);
    });
  }

  Source rows(const Exprs& args) {
    if (std::ranges::any_of(args, [](const ExprRef& arg) { return plan::is_volatile(arg); })) throw volatile_argument();
    const sql::ExprPtr body = enter(args);
    const auto* subquery = body->as<sql::Subquery>();
    if (subquery == nullptr || subquery->kind != sql::Subquery::Kind::Scalar) {
      throw compilation_error(errc::kWrongResult, "The body of a table function must be a query.");
    }
    const Source found = bind_query(binder_, *subquery->query, nullptr);
    if (found.columns.size() != overload_.columns.size()) {
      throw compilation_error(
          errc::kWrongResult,
          fmt::format("Mismatch between declared return signature column count ({}) and actual column count ({})",
                      overload_.columns.size(), found.columns.size()));
    }
    Source result;
    plan::Assignments columns;
    for (std::size_t i = 0; i < found.columns.size(); ++i) {
      columns.push_back(plan::assign(returned(plan::ref(found.columns[i].column), overload_.columns[i].type)));
      result.columns.push_back({overload_.columns[i].name, columns.back().column, {function_.name}});
    }
    result.plan = plan::project(plan::filter(found.plan, is_called(args)), columns);
    if (overload_.secure) result.plan = plan::barrier(result.plan);
    return result;
  }

 private:
  [[nodiscard]] Error volatile_argument() const {
    return sql::unsupported("an argument such as RANDOM() to a function whose body has a query", context_.location);
  }

  sql::ExprPtr enter(const Exprs& args) {
    for (std::size_t i = 0; i < args.size(); ++i) binder_.place().parameters[overload_.parameters[i].name] = args[i];
    return sql::parse_function_body(overload_.body, overload_.conventions);
  }

  [[nodiscard]] ExprRef is_called(const Exprs& args) const {
    Exprs present;
    for (const ExprRef& arg : overload_.strict ? args : Exprs{}) present.push_back(plan::is_not_null(arg));
    return plan::all_of(present);
  }

  [[nodiscard]] ExprRef returned(const ExprRef& value, const Type& type) const {
    if (converts_implicitly(value->type, type)) return implicit_cast(value, type, context_);
    throw compilation_error(errc::kWrongResult,
                            fmt::format("Declared return type '{}' is incompatible with actual return type '{}'",
                                        to_string(type), to_string(value->type)));
  }

  /// An argument that has a barrier is computed first. Inside the body's query, it would run for each row of a table.
  ExprRef value_after_barriers(Exprs args) {
    plan::Assignments first;
    std::map<plan::ColumnId, ExprRef> definitions;
    for (ExprRef& arg : args) {
      if (!plan::contains(arg, is_behind_barrier)) continue;
      const plan::Column column = first.emplace_back(plan::assign(arg)).column;
      definitions[column.id] = std::exchange(arg, plan::ref(column));
    }
    ExprRef result = body_value(args);
    if (first.empty()) return result;
    if (!plan::has_subquery(result)) return plan::replace_columns(result, definitions);
    const plan::PlanRef row = plan::project(plan::project(plan::single_row(), first), {plan::assign(result)});
    return plan::subquery({plan::Subquery::Kind::Scalar, plan::barrier(row)}, result->type);
  }

  ExprRef body_value(const Exprs& args) {
    const sql::ExprPtr body = enter(args);
    ExprRef result = returned(
        bind_expression(binder_, *without_select(body.get()), {.clause = "the body of a function"}), overload_.result);
    if (overload_.secure) result = behind_barriers(result);
    return overload_.strict ? only_if(is_called(args), result) : result;
  }

  Binder& binder_;
  const catalog::Function& function_;
  const Overload& overload_;
  ScalarContext context_;
  Scoped<Names> names_;
  Scoped<const CommonTable*> no_tables_;
  Scoped<std::map<std::string, ExprRef>> parameters_;
  Scoped<std::vector<const Overload*>> overloads_;
};

/// Calls `expand`, and names the function in its errors, whose locations are in a body that the caller cannot see.
template <class Expand>
auto naming_function(Binder& binder, const catalog::Function& function, const Overload& overload, Location location,
                     const Expand& expand) {
  const bool outermost = binder.place().overloads.empty();
  try {
    return overload.secure ? binder.expand_securely(function, expand) : expand();
  } catch (const Error& error) {
    if (!outermost || error.code() == errc::kCancelled) throw;
    throw compilation_error(overload.secure ? errc::kViewExpansion : error.code(),
                            fmt::format("Failure during expansion of function '{}': {}", function.name, error.what()),
                            location);
  }
}

}  // namespace

OverloadMatch best_overload(const std::string& name, const std::vector<Overload>& overloads, const sql::Call& call,
                            const Exprs& args) {
  std::optional<OverloadMatch> best;
  for (const Overload& overload : overloads) {
    std::optional<OverloadMatch> candidate = match(overload, call, args);
    if (candidate && (!best || candidate->cost < best->cost)) best = std::move(candidate);
  }
  if (best) return *std::move(best);
  const std::string given = join_text(args, ", ", [](const ExprRef& arg) { return to_string(arg->type); });
  const std::string known = join_text(overloads, ", ", [&](const Overload& each) {
    return fmt::format("({})", join_text(each.parameters, ", ", [](const catalog::Field& field) {
                         return field.name + " " + catalog::signature_name(field.type);
                       }));
  });
  throw compilation_error(
      errc::kWrongArgumentTypes,
      fmt::format("Invalid argument types for function '{}': ({})\nIt takes {}.", name, given, known),
      call.name.location);
}

std::optional<Source> bind_foreign_table(Binder& binder, const sql::Call& call, const plan::PlanRef& input,
                                         const Scope& scope, bool left_join) {
  const catalog::Function* function = binder.place().names.find_called(call.name);
  const auto is_sql = [](const Overload& overload) { return overload.language == sql::Language::Sql; };
  if (function == nullptr || std::ranges::all_of(function->overloads, is_sql)) return std::nullopt;
  binder.place().names.access().require(*function, catalog::kUsage);
  const OverloadMatch chosen = choose(binder, *function, call, bind_expressions(binder, call.args, scope), true);
  if (is_sql(*chosen.overload)) return std::nullopt;
  binder.note(Construct::Kind::TableFunction, function->name, call.name.location);

  ForeignInput rows{input, left_join, call.over != nullptr, {}, {}, {}, call.name.location};
  const auto key_for = [&](const sql::Expr& expr) {
    const ExprRef key = bind_expression(binder, expr, scope);
    const auto* column = key->as<plan::ColumnRef>();
    return column != nullptr ? plan::Column{column->id, key->type} : rows.keys.emplace_back(plan::assign(key)).column;
  };
  const sql::Over over = call.over ? *call.over : sql::Over();
  for (const sql::ExprPtr& key : over.partition) rows.partition = plan::merge(rows.partition, {key_for(*key)});
  for (const sql::OrderItem& item : over.order) rows.order.push_back(sort_key(binder, key_for(*item.expr), item));
  return naming_function(binder, *function, *chosen.overload, call.name.location, [&] {
    const Exprs values = Inliner(binder, *function, *chosen.overload, call.name.location).complete(chosen.args);
    return call_foreign_table_function(binder, *function, *chosen.overload, values, rows);
  });
}

ExprRef inline_scalar_function(Binder& binder, const catalog::Function& function, const sql::Call& call,
                               const Exprs& args) {
  const OverloadMatch chosen = choose(binder, function, call, args, false);
  return naming_function(binder, function, *chosen.overload, call.name.location, [&] {
    Inliner inliner(binder, function, *chosen.overload, call.name.location);
    const Exprs values = inliner.complete(chosen.args);
    if (chosen.overload->language != sql::Language::Sql)
      return call_foreign_function(binder, function, *chosen.overload, values, call.name.location);
    for (const InlinedCall& known : binder.inlined_calls()) {
      if (known.overload == chosen.overload && std::ranges::equal(known.args, values, plan::equal)) return known.result;
    }
    ExprRef result = plan::bind_repeats(inliner.value(values), args);
    // Subqueries are alike only if they share their plan, and GROUP BY f(x) must match the f(x) that is selected.
    if (plan::has_subquery(result) && !plan::columns_read(result).empty() && !plan::is_volatile(result)) {
      binder.inlined_calls().push_back({chosen.overload, values, result});
    }
    return result;
  });
}

Source inline_table_function(Binder& binder, const catalog::Function& function, const sql::Call& call,
                             const Exprs& args) {
  const OverloadMatch chosen = choose(binder, function, call, args, true);
  binder.note(Construct::Kind::TableFunction, function.name, call.name.location);
  return naming_function(binder, function, *chosen.overload, call.name.location, [&] {
    Inliner inliner(binder, function, *chosen.overload, call.name.location);
    return inliner.rows(inliner.complete(chosen.args));
  });
}

void check_overload(const Names& names, Environment& environment, const catalog::Function& function,
                    const Overload& overload) {
  Binder binder(names, environment);
  binder.place().only_checking = true;
  Inliner inliner(binder, function, overload, {});
  Exprs unknown;
  Exprs without_defaults;
  for (const catalog::Field& parameter : overload.parameters) {
    unknown.push_back(plan::ref(plan::Column::fresh(parameter.type)));
    without_defaults.push_back(parameter.default_sql.empty() ? unknown.back() : nullptr);
  }
  inliner.complete(without_defaults);
  if (overload.language != sql::Language::Sql) return;
  if (overload.is_table()) {
    inliner.rows(unknown);
  } else {
    inliner.value(unknown);
  }
}

std::string signature_text(std::string_view name, const Overload& overload) {
  return fmt::format("{}({})", catalog::display_name(name),
                     join_text(overload.parameters, ", ", [](const catalog::Field& field) {
                       return (field.default_sql.empty() ? "" : "DEFAULT ") + catalog::signature_name(field.type);
                     }));
}

}  // namespace firn::bind
