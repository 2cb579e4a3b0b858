#include "bind/functions/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "bind/coercion.h"
#include "bind/folding.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;

using Coercion = ExprRef (*)(const ExprRef&, const ScalarContext&);

template <Type Target>
ExprRef to_kind(const ExprRef& value, const ScalarContext& context) {
  return value->type.kind == Target.kind ? value : implicit_cast(value, Target, context);
}

ExprRef to_part(const ExprRef& value, const ScalarContext& context) {
  const std::string* name = constant_text(value);
  const std::optional<DatePart> part = name != nullptr ? date_part_named(*name) : std::nullopt;
  if (part) return code_of(*part);
  throw compilation_error(errc::kBadDatePart,
                          name != nullptr ? fmt::format("['{}'] is not a valid date/time component", *name)
                                          : "A date/time component must be a name such as DAY, or a string literal",
                          context.location);
}

Coercion coercion_named(std::string_view name) {
  static const std::map<std::string_view, Coercion> coercions{
      {"any", [](const ExprRef& value, const ScalarContext&) { return value; }},
      {"array", to_kind<kArray>},
      {"binary", to_kind<Type::binary()>},
      {"boolean", to_boolean},
      {"date", to_kind<Type::date()>},
      {"datetime", to_temporal},
      {"float", to_kind<kFloat>},
      {"integer", to_integer},
      {"lambda", [](const ExprRef& value, const ScalarContext&) { return value; }},
      {"number", to_numeric},
      {"object", to_kind<kObject>},
      {"part", to_part},
      {"string",
       [](const ExprRef& value, const ScalarContext& context) {
         return value->type.kind == TypeKind::Binary ? value : to_text(value, context);
       }},
      {"text", to_text},
      {"variant",
       [](const ExprRef& value, const ScalarContext& context) { return explicit_cast(value, kVariant, context); }},
  };
  return coercions.at(name);
}

struct Parameter {
  Coercion coerce;
  bool optional = false;
  bool repeats = false;
  ExprRef fallback;
};

ExprRef default_literal(std::string_view text) {
  if (text.starts_with('\'')) return string_literal(std::string(text.substr(1, text.size() - 2)));
  if (text == "TRUE" || text == "FALSE") return plan::boolean(text == "TRUE");
  return number_literal(text);
}

std::vector<Parameter> parse_parameters(std::string_view text) {
  std::vector<Parameter> parameters;
  if (text.empty()) return parameters;
  for (std::string_view piece : split_text(text, ", ")) {
    const bool optional = piece.starts_with('[');
    if (optional) piece = piece.substr(1, piece.size() - 2);
    const std::vector<std::string_view> sides = split_text(piece, " = ");
    parameters.push_back({coercion_named(piece.substr(0, piece.find(' '))), optional, piece.ends_with("..."),
                          sides.size() > 1 ? default_literal(sides[1]) : nullptr});
  }
  return parameters;
}

constexpr std::string_view kHigherOrder = "Higher-order";
constexpr std::string_view kSemiStructured = "Semi-structured";

class FunctionTable {
 public:
  FunctionTable() {
    add("Aggregate", aggregate_functions());
    add("Bitwise", bitwise_functions());
    add("Conditional", conditional_functions());
    add("Context", context_functions());
    add("Conversion", conversion_functions());
    add("Data generation", generator_functions());
    add("Date and time", date_functions());
    add(kHigherOrder, lambda_functions());
    add("Map", map_functions());
    add("Notification and alert", notification_functions());
    add("Numeric", numeric_functions());
    add("Regular expression", regexp_functions());
    add(kSemiStructured, semi_structured_functions());
    add("String and binary", string_functions());
    add("System", system_functions());
    add("Window", window_functions());
    add("XML", xml_functions());
    std::ranges::sort(functions_, {}, &FunctionInfo::name);
  }

  static const FunctionTable& get() {
    static const FunctionTable table;
    return table;
  }
  [[nodiscard]] const std::vector<FunctionInfo>& functions() const { return functions_; }
  [[nodiscard]] const std::vector<Parameter>& parameters(const FunctionInfo& function) const {
    return parameters_.at(function.definition);
  }

 private:
  void add(std::string_view family, FunctionFamily definitions) {
    for (const FunctionDefinition& definition : families_.emplace_back(std::move(definitions))) {
      const std::vector<Parameter>& parameters = parameters_[&definition] = parse_parameters(definition.parameters);
      const auto part = std::ranges::find(parameters, Coercion{to_part}, &Parameter::coerce);
      const WindowTraits& traits = definition.traits;
      for (const std::string_view name : split_text(definition.names, " ")) {
        functions_.push_back(
            {.name = std::string(name),
             .family = family,
             .parameters = definition.parameters,
             .summary = definition.summary,
             .kind = definition.scalar != nullptr ? FunctionKind::Scalar : traits.kind,
             .frame = traits.frame,
             .needs_order = traits.kind == FunctionKind::Window && traits.needs_order,
             .takes_window_calls = traits.takes_window_calls,
             .takes_ignore_nulls = traits.takes_ignore_nulls,
             .takes_lambda = definition.parameters.ends_with("lambda f"),
             .least_arguments = static_cast<std::size_t>(std::ranges::count(parameters, false, &Parameter::optional)),
             .most_arguments =
                 !parameters.empty() && parameters.back().repeats ? std::nullopt : std::optional(parameters.size()),
             .date_part_argument = part == parameters.end() ? -1 : static_cast<int>(part - parameters.begin()),
             .definition = &definition});
      }
    }
  }

  std::vector<FunctionFamily> families_;
  std::vector<FunctionInfo> functions_;
  std::map<const FunctionDefinition*, std::vector<Parameter>> parameters_;
};

void check_count(const FunctionInfo& function, std::size_t count, const ScalarContext& context) {
  const bool too_few = count < function.least_arguments;
  const std::size_t most = function.most_arguments.value_or(count);
  if (!too_few && count <= most) return;
  throw compilation_error(
      too_few ? errc::kTooFewArguments : errc::kWrongArguments,
      fmt::format("{} arguments for function [{}({})], expected {}, got {}", too_few ? "not enough" : "too many",
                  function.name, function.parameters, too_few ? function.least_arguments : most, count),
      context.location);
}

Exprs coerce_arguments(const FunctionInfo& function, Exprs args, const ScalarContext& context) {
  const std::vector<Parameter>& parameters = FunctionTable::get().parameters(function);
  check_count(function, args.size(), context);
  while (args.size() < parameters.size() && parameters[args.size()].fallback)
    args.push_back(parameters[args.size()].fallback);
  Exprs coerced;
  try {
    for (std::size_t i = 0; i < args.size(); ++i) {
      coerced.push_back(parameters[std::min(i, parameters.size() - 1)].coerce(args[i], context));
    }
  } catch (const Error& error) {
    if (error.code() == errc::kBadDatePart) throw;
    throw argument_types_error(function.name, args, context);
  }
  return coerced;
}

}  // namespace

const std::vector<FunctionInfo>& all_functions() { return FunctionTable::get().functions(); }

const FunctionInfo* find_function(std::string_view name) {
  const auto found = std::ranges::lower_bound(all_functions(), name, std::less<>(), &FunctionInfo::name);
  return found != all_functions().end() && found->name == name ? &*found : nullptr;
}

ExprRef bind_scalar_call(const FunctionInfo& function, Exprs args, const ScalarContext& context, const Lambda* lambda) {
  if (function.definition->scalar == nullptr) throw internal_error(function.name + " is not a scalar function.");
  const auto is_structured = [](const ExprRef& arg) { return static_cast<bool>(arg->type.structure); };
  if (std::ranges::any_of(args, is_structured) &&
      (function.family == kSemiStructured || function.family == kHigherOrder)) {
    check_count(function, args.size(), context);
    return bind_on_structured({function.name, std::move(args), context});
  }
  return function.definition->scalar(
      {function.name, coerce_arguments(function, std::move(args), context), context, lambda});
}

ExprRef bind_aggregate_call(const FunctionInfo& function, AggregateUse use, AggregateSink& sink,
                            const ScalarContext& context) {
  const FunctionDefinition& definition = *function.definition;
  if (definition.aggregate == nullptr) throw internal_error(function.name + " is not an aggregate function.");
  const Aggregation call{{function.name, coerce_arguments(function, std::move(use.args), context), context}, use, sink};
  if (!use.within_group.empty() && !definition.traits.takes_within_group)
    throw call.error("it does not take WITHIN GROUP");
  if (use.distinct && function.kind == FunctionKind::Window) throw call.error("it does not take DISTINCT");
  return definition.aggregate(call);
}

ExprRef Invocation::apply(std::string_view function, Exprs arguments) const {
  const FunctionInfo* found = find_function(function);
  if (found == nullptr) throw internal_error(fmt::format("There is no function {}.", function));
  return bind_scalar_call(*found, std::move(arguments), context);
}

std::int64_t Invocation::constant(std::size_t index, std::int64_t least, std::int64_t most) const {
  const std::optional<std::int64_t> value = constant_integer(folded(args.at(index)));
  if (!value || *value < least || *value > most) {
    throw error(fmt::format("argument {} needs to be a constant from {} to {}", index + 1, least, most));
  }
  return *value;
}

Error Invocation::error(std::string_view detail) const {
  return compilation_error(errc::kInvalidValue, fmt::format("Invalid use of function {}: {}", name, detail),
                           context.location);
}

ExprRef Aggregation::add(plan::AggregateFunction function, const Exprs& arguments, const Type& type,
                         const std::vector<AggregateUse::Key>& order) const {
  plan::AggregateCall call{.function = function, .type = type, .distinct = use.distinct};
  for (const ExprRef& argument : arguments) {
    // The value that is aggregated is always a column, so that rules need not treat SUM(1) apart.
    const bool is_setting = !call.args.empty() && argument->as<plan::Literal>() != nullptr;
    const bool stays = is_setting || function == plan::AggregateFunction::Ntile;
    call.args.push_back(stays ? argument : plan::ref(sink.input(argument)));
  }
  for (const AggregateUse::Key& key : order)
    call.order.push_back({sink.input(key.expr), key.descending, key.nulls_first});
  return sink.add(std::move(call));
}

}  // namespace firn::bind
