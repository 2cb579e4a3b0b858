#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "bind/functions/registry.h"

// How built-in functions are defined. To add one, give it a row in its family's file.
namespace firn::bind {

/// A call whose arguments have been counted, and coerced as its parameters say.
struct Invocation {
  std::string_view name;
  plan::Exprs args;
  const ScalarContext& context;
  const Lambda* lambda = nullptr;

  const plan::ExprRef& operator[](std::size_t index) const { return args.at(index); }
  [[nodiscard]] bool has(std::size_t index) const { return index < args.size(); }
  /// Calls the primitive with all the arguments.
  [[nodiscard]] plan::ExprRef to(plan::Function function, const Type& type) const {
    return plan::call(function, args, type);
  }
  /// Binds a call of another built-in function.
  [[nodiscard]] plan::ExprRef apply(std::string_view function, plan::Exprs arguments) const;
  /// Returns the value of an argument that must be a whole-number literal in this range.
  [[nodiscard]] std::int64_t constant(std::size_t index, std::int64_t least, std::int64_t most) const;
  /// Returns a compilation error that names the function.
  [[nodiscard]] Error error(std::string_view detail) const;
  void note(Construct::Kind kind) const { context.environment.note(kind, std::string(name), context.location); }
};

struct Aggregation : Invocation {
  const AggregateUse& use;
  AggregateSink& sink;

  /// Adds a primitive call with the use's DISTINCT, and gives its result.
  [[nodiscard]] plan::ExprRef add(plan::AggregateFunction function, const plan::Exprs& arguments, const Type& type,
                                  const std::vector<AggregateUse::Key>& order = {}) const;
};

using ScalarBinder = plan::ExprRef (*)(const Invocation&);
using AggregateBinder = plan::ExprRef (*)(const Aggregation&);

/// The properties that only aggregate and window functions have.
struct WindowTraits {
  FunctionKind kind = FunctionKind::Aggregate;
  DefaultFrame frame = DefaultFrame::UpToCurrent;
  bool takes_ignore_nulls = false;
  bool takes_within_group = false;
  bool needs_order = true;  ///< This applies only to the kind Window.
  bool takes_window_calls = false;
};

struct FunctionDefinition {
  /// The name, then its synonyms, with spaces between.
  std::string_view names;
  /// `class name` for each, with commas between. `[...]` marks one that may be left out, and `= literal` its default;
  /// a last one ending in `...` repeats. The class says what the argument is converted to:
  ///
  ///   any        nothing                        text, binary, boolean, float, date, variant, array, object
  ///   number     NUMBER or FLOAT                integer    NUMBER of scale 0
  ///   string     VARCHAR, unless it is BINARY   datetime   DATE, TIME or a timestamp
  ///   part       a date part's name, which becomes its number
  ///   lambda     a lambda expression, as the last parameter, named f
  std::string_view parameters;
  std::string_view summary;
  ScalarBinder scalar = nullptr;
  AggregateBinder aggregate = nullptr;
  WindowTraits traits;
};
using FunctionFamily = std::vector<FunctionDefinition>;

FunctionFamily aggregate_functions();
FunctionFamily bitwise_functions();
FunctionFamily conditional_functions();
FunctionFamily context_functions();
FunctionFamily conversion_functions();
FunctionFamily date_functions();
FunctionFamily generator_functions();
FunctionFamily lambda_functions();
FunctionFamily map_functions();
FunctionFamily notification_functions();
FunctionFamily numeric_functions();
FunctionFamily regexp_functions();
FunctionFamily semi_structured_functions();
FunctionFamily string_functions();
FunctionFamily system_functions();
FunctionFamily window_functions();
FunctionFamily xml_functions();

/// Binds a function of semi-structured values that has been given a structured one. `call` has the arguments as they
/// were written. Throws if the function takes no such value.
plan::ExprRef bind_on_structured(const Invocation& call);

/// Binds to a primitive that takes the arguments as they are.
template <plan::Function Primitive, Type Result>
plan::ExprRef primitive(const Invocation& call) {
  return call.to(Primitive, Result);
}

/// Does as `primitive`, for one whose result has the type of its first argument.
template <plan::Function Primitive>
plan::ExprRef same_type(const Invocation& call) {
  return call.to(Primitive, call[0]->type);
}

inline constexpr Type kBoolean = Type::boolean();
inline constexpr Type kCount = Type::counter();
inline constexpr Type kInteger = Type::number();
inline constexpr Type kFloat = Type::floating();
inline constexpr Type kText = Type::varchar();
inline constexpr Type kVariant = Type::variant();
inline constexpr Type kArray = Type::array();
inline constexpr Type kObject = Type::object();

inline plan::ExprRef real(double value) { return plan::literal(value, kFloat); }

}  // namespace firn::bind
