// The functions of MAP values. A map is held as an object, whose keys are the text of the map's.

#include <algorithm>

#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "bind/structured.h"
#include "types/structure.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

/// Returns an argument that must be a map. A bare NULL counts as a map of text.
ExprRef map_argument(const Invocation& call, std::size_t index = 0) {
  if (call[index]->type.kind == TypeKind::Null) return plan::null_of(map_type(kText, kText));
  if (!has_form(call[index]->type, Structure::Form::Map))
    throw argument_types_error(call.name, call.args, call.context);
  return call[index];
}

/// Converts keys or values to their common type, without the limits that come from the sizes of literals.
Exprs widely_unified(Exprs values, const ScalarContext& context) {
  Type type = common_type(values, context);
  if (type.kind == TypeKind::Number) type.precision = kMaxPrecision;
  if (type.kind == TypeKind::Null || type.kind == TypeKind::Varchar)
    type = Type::varchar(std::max(type.length, kDefaultVarcharLength));
  for (ExprRef& value : values) value = explicit_cast(value, type, context);
  return values;
}

ExprRef object_of_entries(const Invocation& call, const Exprs& keys, const Exprs& values) {
  Exprs args;
  for (std::size_t i = 0; i < keys.size(); ++i)
    args.insert(args.end(), {keys[i], explicit_cast(values[i], kVariant, call.context)});
  return call.apply("OBJECT_CONSTRUCT_KEEP_NULL", std::move(args));
}

ExprRef map_construct(const Invocation& call) {
  if (call.args.size() % 2 != 0) throw call.error("it needs a value for each key");
  Exprs keys;
  Exprs values;
  for (std::size_t i = 0; i < call.args.size(); ++i) (i % 2 == 0 ? keys : values).push_back(call[i]);
  keys = widely_unified(keys, call.context);
  values = widely_unified(values, call.context);
  if (!is_map_key(keys[0]->type)) throw call.error("a key is a VARCHAR or a whole NUMBER");
  return explicit_cast(object_of_entries(call, keys, values), map_type(keys[0]->type, values[0]->type), call.context);
}

ExprRef map_cat(const Invocation& call) {
  const ExprRef first = map_argument(call, call[0]->type.kind == TypeKind::Null ? 1 : 0);
  const Exprs maps{implicit_cast(call[0], first->type, call.context),
                   implicit_cast(call[1], first->type, call.context)};
  return plan::call(Function::MapConcat, maps, first->type);
}

ExprRef map_insert(const Invocation& call) {
  const ExprRef map = map_argument(call);
  const ExprRef key = map_key_text(map->type, call[1], call.context);
  const ExprRef value =
      explicit_cast(implicit_cast(call[2], map->type.structure->element().type, call.context), kVariant, call.context);
  const ExprRef entry = plan::coalesce(value, plan::literal(std::string("null"), kVariant));
  return explicit_cast(plan::call(Function::ObjectInsert, {map, key, entry, call[3]}, kObject), map->type,
                       call.context);
}

template <bool Keep>
ExprRef select_entries(const Invocation& call) {
  const ExprRef map = map_argument(call);
  if (Keep && call.args.size() == 2 && call[1]->type.kind == TypeKind::Array)
    return plan::call(Function::ObjectSelect, {map, call[1], plan::boolean(Keep)}, map->type);
  Exprs keys;
  for (std::size_t i = 1; i < call.args.size(); ++i) keys.push_back(map_key_text(map->type, call[i], call.context));
  return plan::call(Function::ObjectSelect, {map, call.apply("ARRAY_CONSTRUCT_COMPACT", keys), plan::boolean(Keep)},
                    map->type);
}

ExprRef keys_as_text(const ExprRef& map) { return plan::call(Function::ObjectKeys, {map}, kArray); }

ExprRef map_keys(const Invocation& call) {
  const ExprRef map = map_argument(call);
  const Type& key = map->type.structure->map_key();
  const ExprRef keys = explicit_cast(keys_as_text(map), array_type(key), call.context);
  return key.is_numeric() ? call.apply("ARRAY_SORT", {keys}) : keys;
}

ExprRef map_contains_key(const Invocation& call) {
  const ExprRef map = map_argument(call, 1);
  const ExprRef key = call[1]->type.structure ? map_key_text(map->type, call[0], call.context) : plan::null_of(kText);
  return only_if(plan::all_of({plan::is_not_null(map), plan::is_not_null(key)}),
                 plan::is_not_null(plan::call(Function::Member, {map, key}, kVariant)));
}

ExprRef map_entries(const Invocation& call) {
  const ExprRef map = map_argument(call);
  const Type entry =
      structured_type({Structure::Form::Object,
                       {{"key", map->type.structure->map_key()}, {"value", map->type.structure->element().type}}});
  return explicit_cast(plan::call(Function::MapEntries, {map}, kArray), array_type(entry), call.context);
}

}  // namespace

FunctionFamily map_functions() {
  return {
      {"MAP_CAT", "any a, any b", "The entries of both maps. Where both have a key, the second's value counts.",
       map_cat},
      {"MAP_CONSTRUCT", "any key, any value_or_key...", "A map, without the pairs whose key is NULL.", map_construct},
      {"MAP_CONTAINS_KEY", "any key, any map", "Whether the map has the key.", map_contains_key},
      {"MAP_DELETE", "any map, any key...", "Without these keys.", select_entries<false>},
      {"MAP_ENTRIES", "any map", "An array with an object of `key` and `value` for each entry.", map_entries},
      {"MAP_INSERT", "any map, any key, any value, [boolean update = FALSE]",
       "With an entry added. An existing key is an error unless `update` is true.", map_insert},
      {"MAP_KEYS", "any map", "An array of the keys, in order.", map_keys},
      {"MAP_PICK", "any map, any key...", "With only these keys, or those in an array.", select_entries<true>},
      {"MAP_SIZE", "any map", "The number of entries.",
       [](const Invocation& call) { return call.apply("ARRAY_SIZE", {keys_as_text(map_argument(call))}); }},
  };
}

}  // namespace firn::bind
