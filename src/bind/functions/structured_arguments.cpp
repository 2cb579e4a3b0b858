// Lets the functions of semi-structured values take structured ones. A call is bound on the plain forms of its
// arguments, once these agree on a type, and an array that it gives gets that type back.

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"
#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "types/json.h"
#include "types/structure.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;

ExprRef on_plain_forms(const Invocation& call, Exprs args) {
  for (ExprRef& arg : args) arg = explicit_cast(arg, without_structure(arg->type), call.context);
  return call.apply(call.name, std::move(args));
}

/// Binds a call on the array that is `args[index]`.
ExprRef keeping_type(const Invocation& call, const Exprs& args, std::size_t index = 0) {
  if (!has_form(args[index]->type, Structure::Form::Array))
    throw argument_types_error(call.name, call.args, call.context);
  const ExprRef result = on_plain_forms(call, args);
  return result->type.kind == TypeKind::Array ? explicit_cast(result, args[index]->type, call.context) : result;
}

ExprRef adding_element(const Invocation& call) {
  Exprs args = call.args;
  if (args[0]->type.structure)
    args.back() = implicit_cast(args.back(), args[0]->type.structure->element().type, call.context);
  return keeping_type(call, args);
}

/// The sought value is not rounded or cut to fit the elements, since it might then match one that it does not equal.
ExprRef seeking_element(const Invocation& call, std::size_t array) {
  Exprs args = call.args;
  if (!args[array]->type.structure) throw argument_types_error(call.name, args, call.context);
  ExprRef& sought = args[1 - array];
  const ExprRef element = plan::ref(plan::Column::fresh(args[array]->type.structure->element().type));
  const Type common = common_type({element, sought}, call.context);
  if (common.kind != element->type.kind && !(common.is_numeric() && element->type.is_numeric()))
    throw argument_types_error(call.name, args, call.context);
  sought = explicit_cast(sought, common, call.context);
  return keeping_type(call, args, array);
}

ExprRef field_names(const Invocation& call) {
  std::vector<std::string> names;
  for (const TypePart& field : call[0]->type.structure->parts) names.push_back(json::string(field.name));
  return only_if(plan::is_not_null(call[0]), plan::literal(json::array(names), array_type(kText)));
}

}  // namespace

ExprRef bind_on_structured(const Invocation& call) {
  const std::string_view name = call.name;
  if (name == "GET") return bind_subscript(call[0], call[1], call.context);
  if (name == "GET_PATH") return bind_path(call[0], call[1], call.context);
  if (name == "TO_JSON") return on_plain_forms(call, call.args);
  if (name == "OBJECT_KEYS" && has_form(call[0]->type, Structure::Form::Object)) return field_names(call);
  if (is_one_of(name, "ARRAY_APPEND ARRAY_INSERT ARRAY_PREPEND")) return adding_element(call);
  if (is_one_of(name, "ARRAY_CONTAINS ARRAY_POSITION")) return seeking_element(call, 1);
  if (name == "ARRAY_REMOVE") return seeking_element(call, 0);
  if (is_one_of(name, "ARRAYS_OVERLAP ARRAY_CAT ARRAY_INTERSECTION"))
    return keeping_type(call, unify(call.args, call.context));
  if (name == "ARRAY_EXCEPT") {
    const ExprRef rest = keeping_type(call, unify(call.args, call.context));
    return call[0]->type.structure ? explicit_cast(rest, call[0]->type, call.context) : rest;
  }
  if (is_one_of(name,
                "ARRAY_COMPACT ARRAY_DISTINCT ARRAY_REMOVE_AT ARRAY_REVERSE ARRAY_SIZE ARRAY_SLICE ARRAY_SORT "
                "ARRAY_TO_STRING"))
    return keeping_type(call, call.args);
  throw compilation_error(
      errc::kUnsupported,
      fmt::format("Unsupported feature '{} of a structured type'.\nCast the value to ARRAY, OBJECT or VARIANT.", name),
      call.context.location);
}

}  // namespace firn::bind
