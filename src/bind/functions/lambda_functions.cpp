// The functions that apply a lambda expression to each element of an array.

#include <fmt/core.h>

#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "plan/traverse.h"
#include "plan/variables.h"
#include "sql/lexer.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;

/// Returns the types of the lambda's parameters. One that is not declared has the kind Null.
const std::vector<Type>& declared_types(const Invocation& call, std::size_t count) {
  if (call.lambda == nullptr || call.lambda->types.size() != count) {
    throw call.error(fmt::format("its last argument must be a lambda such as {}",
                                 count == 1 ? "x -> x" : "(total, x) -> total + x"));
  }
  return call.lambda->types;
}

bool has_null_lambda(const Invocation& call) {
  return call.lambda == nullptr && call.args.back()->type.kind == TypeKind::Null;
}

ExprRef body_of(const Invocation& call, const plan::Columns& variables, const std::vector<Type>& types) {
  plan::Exprs parameters = plan::refs(variables);
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (types[i].kind != TypeKind::Null) parameters[i] = explicit_cast(parameters[i], types[i], call.context);
  }
  ExprRef body = call.lambda->body(parameters);
  if (plan::has_subquery(body)) throw sql::unsupported("a subquery in a lambda expression", call.context.location);
  return body;
}

template <Function Primitive, Type Body>
ExprRef for_each(const Invocation& call) {
  if (has_null_lambda(call)) return plan::null_of(kArray);
  const plan::Columns element{plan::Column::fresh(kVariant)};
  const ExprRef body = explicit_cast(body_of(call, element, declared_types(call, 1)), Body, call.context);
  return plan::binding(Primitive, {call[0]}, element, body, kArray);
}

/// Widens the type of an accumulator, to leave room for whatever later steps add.
Type accumulator_type(const Type& type) {
  if (type.kind == TypeKind::Number) return Type::number(kMaxPrecision, type.scale);
  if (type.kind == TypeKind::Varchar) return kText;
  return type.kind == TypeKind::Null ? kVariant : type;
}

ExprRef reduce(const Invocation& call) {
  std::vector<Type> types = declared_types(call, 2);
  const plan::Columns variables{plan::Column::fresh(kVariant), plan::Column::fresh(kVariant)};
  if (types[0].kind == TypeKind::Null) {
    // The result so far must hold both the first value and what a step makes of it.
    types[0] = accumulator_type(call[1]->type);
    types[0] = accumulator_type(common_type({call[1], body_of(call, variables, types)}, call.context));
  }
  const auto carried = [&](const ExprRef& value) {
    return explicit_cast(explicit_cast(value, types[0], call.context), kVariant, call.context);
  };
  const ExprRef step = carried(body_of(call, variables, types));
  const ExprRef result = explicit_cast(
      plan::binding(Function::Reduce, {call[0], carried(call[1])}, variables, step, kVariant), types[0], call.context);
  const auto* initial = call[1]->as<plan::Literal>();
  return initial != nullptr && !is_null(initial->value) ? result : only_if(plan::is_not_null(call[1]), result);
}

}  // namespace

FunctionFamily lambda_functions() {
  return {
      {"FILTER", "array a, lambda f", "The elements for which `x [type] -> condition` is true.",
       for_each<Function::KeepWhere, kBoolean>},
      {"REDUCE", "array a, any initial, lambda f",
       "The result of `(total [type], x [type]) -> expr` over the elements in turn.", reduce},
      {"TRANSFORM", "array a, lambda f", "The result of `x [type] -> expr` for each element.",
       for_each<Function::Transform, kVariant>},
  };
}

}  // namespace firn::bind
