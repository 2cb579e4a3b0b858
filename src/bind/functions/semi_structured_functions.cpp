// The functions of VARIANT, ARRAY and OBJECT values.

#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "types/json.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

/// The parameter `d` allows duplicate keys, and `s` does not. Of several letters the last counts.
bool allows_duplicate_keys(const Invocation& call) {
  const std::string* letters = constant_text(call[1]);
  if (letters == nullptr || letters->find_first_not_of("ds") != std::string::npos)
    throw call.error("the parameter must be the constant 'd' or 's'");
  return letters->ends_with('d');
}

ExprRef parse_json(const Invocation& call) {
  const bool duplicates = allows_duplicate_keys(call);
  if (const std::string* text = constant_text(call[0])) {
    std::optional<std::string> parsed = json::parse(*text, nullptr, duplicates);
    if (parsed && *parsed != json::kUndefined) return plan::literal(std::move(*parsed), kVariant);
  }
  return plan::call(duplicates ? Function::ParseJsonLastKey : Function::ParseJson,
                    {call[0], plan::boolean(call.name.starts_with("TRY_"))}, kVariant);
}

ExprRef make_object(const Exprs& keys_and_values, bool keep_nulls, const ScalarContext& context) {
  if (keys_and_values.size() % 2 != 0) {
    throw compilation_error(errc::kInvalidValue, "An object needs a value for each key.", context.location);
  }
  Exprs pairs;
  for (std::size_t i = 0; i < keys_and_values.size(); i += 2) {
    pairs.push_back(bind_array({to_text(keys_and_values[i], context), keys_and_values[i + 1]}, context));
  }
  return plan::call(Function::MakeObject, {bind_array(pairs, context), plan::boolean(keep_nulls)}, kObject);
}

ExprRef is_of_type(const Invocation& call, std::initializer_list<const char*> names) {
  Exprs list;
  for (const char* name : names) list.push_back(plan::text(name));
  return bind_in_list(call.apply("TYPEOF", {call[0]}), list, call.context);
}

/// Binds AS_ARRAY and the other AS_ functions, as a cast where the matching IS_ function is true.
template <Type Target>
ExprRef as_type(const Invocation& call) {
  return only_if(call.apply("IS" + std::string(call.name.substr(2)), {call[0]}),
                 explicit_cast(call[0], Target, call.context));
}

ExprRef concat(const ExprRef& left, const ExprRef& right) {
  return plan::call(Function::ArrayConcat, {left, right}, kArray);
}

ExprRef without(const ExprRef& array, const ExprRef& value) {
  return plan::call(Function::ArrayRemove, {array, value}, kArray);
}

ExprRef json_null() { return plan::literal(std::string(json::kNull), kVariant); }

ExprRef compact(const ExprRef& array) { return without(without(array, json_null()), plan::null_of(kVariant)); }

ExprRef contains(const Invocation& call) {
  const ExprRef found = plan::is_not_null(call.to(Function::ArrayPosition, kCount));
  return only_if(plan::all_of({plan::is_not_null(call[1]), plan::any_of({plan::is_not_null(call[0]), found})}), found);
}

ExprRef sort(const Invocation& call) {
  return plan::call(Function::ArraySort, {call[0], call[1], call.has(2) ? call[2] : plan::negation(call[1])}, kArray);
}

template <bool Least>
ExprRef extreme(const Invocation& call) {
  return bind_subscript(call.apply("ARRAY_SORT", {call[0], plan::boolean(Least), plan::boolean(false)}),
                        plan::integer(0), call.context);
}

template <bool Keep>
ExprRef select_keys(const Invocation& call) {
  ExprRef keys = bind_array({call.args.begin() + 1, call.args.end()}, call.context);
  if (call.args.size() == 2 && call[1]->type.kind == TypeKind::Array) keys = call[1];
  if (call.args.size() == 2 && call[1]->type.kind == TypeKind::Variant)
    keys = plan::coalesce(call.apply("AS_ARRAY", {call[1]}), keys);
  return plan::call(Function::ObjectSelect, {call[0], keys, plan::boolean(Keep)}, kObject);
}

ExprRef slice(const ExprRef& array, const ExprRef& from, const ExprRef& to) {
  return plan::call(Function::ArraySlice, {array, from, to}, kArray);
}

ExprRef insert_at(const Invocation& call) {
  const ExprRef size = call.apply("ARRAY_SIZE", {call[0]});
  // An index past either end leaves a gap between the new element and the others.
  const auto gap = [&](const ExprRef& index) {
    return call.apply("ARRAY_REPEAT",
                      {plan::null_of(kVariant), bind_arithmetic(Arithmetic::Subtract, index, size, call.context)});
  };
  const ExprRef before = concat(slice(call[0], plan::integer(0), call[1]), gap(call[1]));
  const ExprRef after = concat(gap(bind_negate(call[1], call.context)), slice(call[0], call[1], size));
  return concat(concat(before, bind_array({call[2]}, call.context)), after);
}

ExprRef remove_at(const Invocation& call) {
  const ExprRef size = call.apply("ARRAY_SIZE", {call[0]});
  const ExprRef last = bind_comparison(Function::Equal, call[1], plan::integer(-1), call.context);
  const ExprRef next = bind_case(
      nullptr, {{last, size}}, bind_arithmetic(Arithmetic::Add, call[1], plan::integer(1), call.context), call.context);
  return concat(slice(call[0], plan::integer(0), call[1]), slice(call[0], next, size));
}

ExprRef as_decimal(const Invocation& call) {
  return call.apply("TO_NUMBER", {only_if(call.apply("IS_DECIMAL", {call[0]}), call[0]), call[1], call[2]});
}

}  // namespace

ExprRef bind_array(const Exprs& elements, const ScalarContext& context) {
  if (elements.empty()) return plan::literal(json::array({}), kArray);
  Exprs variants;
  for (const ExprRef& element : elements) variants.push_back(explicit_cast(element, kVariant, context));
  return plan::call(Function::MakeArray, std::move(variants), kArray);
}

ExprRef bind_object(const Exprs& keys_and_values, const ScalarContext& context) {
  return make_object(keys_and_values, false, context);
}

FunctionFamily semi_structured_functions() {
  using Call = const Invocation&;
  constexpr std::string_view kValue = "variant value";
  constexpr std::string_view kJsonText = "text json, [text parameter = 's']";
  return {
      {"ARRAYS_OVERLAP", "array a, array b", "Whether they share an element.",
       [](Call c) {
         return plan::compare(Function::NotEqual, c.to(Function::ArrayIntersect, kArray), bind_array({}, c.context));
       }},
      {"ARRAYS_TO_OBJECT", "array keys, array values", "An object of the keys and values, pair by pair.",
       primitive<Function::ArraysToObject, kObject>},
      {"ARRAYS_ZIP", "array a...", "An object for each position, with the keys `$1`, `$2` and so on.",
       [](Call c) { return plan::call(Function::ArraysZip, {bind_array(c.args, c.context)}, kArray); }},
      {"ARRAY_APPEND", "array a, variant element", "With an element added at the end.",
       [](Call c) { return concat(c[0], bind_array({c[1]}, c.context)); }},
      {"ARRAY_CAT", "array a, array b", "The elements of both.", primitive<Function::ArrayConcat, kArray>},
      {"ARRAY_COMPACT", "array a", "Without its NULL and JSON null elements.", [](Call c) { return compact(c[0]); }},
      {"ARRAY_CONSTRUCT", "[any element...]", "An array. NULL becomes `undefined`.",
       [](Call c) { return bind_array(c.args, c.context); }},
      {"ARRAY_CONSTRUCT_COMPACT", "[any element...]", "An array of the arguments that are not NULL.",
       [](Call c) { return without(bind_array(c.args, c.context), plan::null_of(kVariant)); }},
      {"ARRAY_CONTAINS", "variant element, array a", "Whether the array holds the element.", contains},
      {"ARRAY_DISTINCT", "array a", "Each element once.", primitive<Function::ArrayDistinct, kArray>},
      {"ARRAY_EXCEPT", "array a, array b", "The first without the elements of the second, one for one.",
       primitive<Function::ArrayExcept, kArray>},
      {"ARRAY_FLATTEN", "array arrays", "The elements of an array's arrays.",
       primitive<Function::ArrayFlatten, kArray>},
      {"ARRAY_GENERATE_RANGE", "integer start, integer stop, [integer step = 1]",
       "The numbers from start, up to but without stop.", primitive<Function::ArrayRange, kArray>},
      {"ARRAY_INSERT", "array a, integer index, variant element",
       "With an element added at an index. A negative one counts from the end.", insert_at},
      {"ARRAY_INTERSECTION", "array a, array b", "The elements that both have, one for one.",
       primitive<Function::ArrayIntersect, kArray>},
      {"ARRAY_MAX", "array a", "The largest element. JSON null is larger than any other.", extreme<false>},
      {"ARRAY_MIN", "array a", "The smallest element.", extreme<true>},
      {"ARRAY_POSITION", "variant element, array a", "The element's first index, from 0; NULL if it is absent.",
       primitive<Function::ArrayPosition, Type::number(9)>},
      {"ARRAY_PREPEND", "array a, variant element", "With an element added at the start.",
       [](Call c) { return concat(bind_array({c[1]}, c.context), c[0]); }},
      {"ARRAY_REMOVE", "array a, variant element", "Without any element equal to this one.",
       [](Call c) { return only_if(plan::is_not_null(c[1]), without(c[0], c[1])); }},
      {"ARRAY_REMOVE_AT", "array a, integer index",
       "Without the element at an index. A negative one counts from the end.", remove_at},
      {"ARRAY_REPEAT", "variant element, integer count", "An array of so many copies.",
       primitive<Function::ArrayRepeat, kArray>},
      {"ARRAY_REVERSE", "array a", "The elements backwards.", primitive<Function::ArrayReverse, kArray>},
      {"ARRAY_SIZE", kValue, "The number of elements; NULL for anything but an array.",
       primitive<Function::ArraySize, Type::number(9)>},
      {"ARRAY_SLICE", "array a, integer from, integer to",
       "From one index up to but without another. Negative ones count from the end.",
       primitive<Function::ArraySlice, kArray>},
      {"ARRAY_SORT", "array a, [boolean ascending = TRUE], [boolean nulls_first]", "The elements in order.", sort},
      {"ARRAY_TO_STRING", "array a, text separator", "The elements as text, joined by a separator.",
       primitive<Function::ArrayJoin, kText>},
      {"AS_ARRAY", kValue, "The array that it holds, or NULL.", as_type<kArray>},
      {"AS_BINARY", kValue, "The binary that it holds, or NULL.", as_type<Type::binary()>},
      {"AS_BOOLEAN", kValue, "The boolean that it holds, or NULL.", as_type<kBoolean>},
      {"AS_DATE", kValue, "The date that it holds, or NULL.", as_type<Type::date()>},
      {"AS_DECIMAL AS_NUMBER", "variant value, [integer precision = 38], [integer scale = 0]",
       "The exact number that it holds, or NULL.", as_decimal},
      {"AS_DOUBLE AS_REAL", kValue, "The number that it holds as a FLOAT, or NULL.", as_type<kFloat>},
      {"AS_INTEGER", kValue, "The whole number that it holds, or NULL.", as_type<kInteger>},
      {"AS_OBJECT", kValue, "The object that it holds, or NULL.", as_type<kObject>},
      {"AS_TIME", kValue, "The time of day that it holds, or NULL.", as_type<Type::time()>},
      {"AS_TIMESTAMP_LTZ", kValue, "The TIMESTAMP_LTZ that it holds, or NULL.", as_type<Type::timestamp_ltz()>},
      {"AS_TIMESTAMP_NTZ", kValue, "The TIMESTAMP_NTZ that it holds, or NULL.", as_type<Type::timestamp_ntz()>},
      {"AS_TIMESTAMP_TZ", kValue, "The TIMESTAMP_TZ that it holds, or NULL.", as_type<Type::timestamp_tz()>},
      {"AS_VARCHAR AS_CHAR", kValue, "The string that it holds, or NULL.", as_type<kText>},
      {"CHECK_JSON", "text json", "What is wrong with the JSON; NULL if nothing is.",
       primitive<Function::CheckJson, kText>},
      {"GET", "any container, any key", "An object's member, or an array's element from 0; NULL if there is none.",
       [](Call c) { return bind_subscript(c[0], c[1], c.context); }},
      {"GET_IGNORE_CASE", "variant container, text key",
       "The member of that key, else one whose key differs only in case.",
       primitive<Function::MemberOfAnyCase, kVariant>},
      {"GET_PATH", "any container, text path", "The value at a path such as `a.b[0]`.",
       [](Call c) { return bind_path(c[0], c[1], c.context); }},
      {"IS_ARRAY", kValue, "Whether it holds an array.", [](Call c) { return is_of_type(c, {"ARRAY"}); }},
      {"IS_BINARY", kValue, "Whether it holds a binary.", [](Call c) { return is_of_type(c, {"BINARY"}); }},
      {"IS_BOOLEAN", kValue, "Whether it holds a boolean.", [](Call c) { return is_of_type(c, {"BOOLEAN"}); }},
      {"IS_DATE IS_DATE_VALUE", kValue, "Whether it holds a date.", [](Call c) { return is_of_type(c, {"DATE"}); }},
      {"IS_DECIMAL", kValue, "Whether it holds an exact number.",
       [](Call c) { return is_of_type(c, {"INTEGER", "DECIMAL"}); }},
      {"IS_DOUBLE IS_REAL", kValue, "Whether it holds any number.",
       [](Call c) { return is_of_type(c, {"INTEGER", "DECIMAL", "DOUBLE"}); }},
      {"IS_INTEGER", kValue, "Whether it holds a whole number.", [](Call c) { return is_of_type(c, {"INTEGER"}); }},
      {"IS_NULL_VALUE", kValue, "Whether it holds JSON null.",
       [](Call c) { return plan::compare(Function::Equal, c[0], json_null()); }},
      {"IS_OBJECT", kValue, "Whether it holds an object.", [](Call c) { return is_of_type(c, {"OBJECT"}); }},
      {"IS_TIME", kValue, "Whether it holds a time of day.", [](Call c) { return is_of_type(c, {"TIME"}); }},
      {"IS_TIMESTAMP_LTZ", kValue, "Whether it holds a TIMESTAMP_LTZ.",
       [](Call c) { return is_of_type(c, {"TIMESTAMP_LTZ"}); }},
      {"IS_TIMESTAMP_NTZ", kValue, "Whether it holds a TIMESTAMP_NTZ.",
       [](Call c) { return is_of_type(c, {"TIMESTAMP_NTZ"}); }},
      {"IS_TIMESTAMP_TZ", kValue, "Whether it holds a TIMESTAMP_TZ.",
       [](Call c) { return is_of_type(c, {"TIMESTAMP_TZ"}); }},
      {"IS_VARCHAR IS_CHAR", kValue, "Whether it holds a string.", [](Call c) { return is_of_type(c, {"VARCHAR"}); }},
      {"JSON_EXTRACT_PATH_TEXT", "text json, text path", "The text at a path in JSON text.",
       [](Call c) { return to_text(bind_path(c.apply("PARSE_JSON", {c[0]}), c[1], c.context), c.context); }},
      {"OBJECT_CONSTRUCT", "[any key_or_value...]", "An object, without the pairs whose key or value is NULL.",
       [](Call c) { return make_object(c.args, false, c.context); }},
      {"OBJECT_CONSTRUCT_KEEP_NULL", "[any key_or_value...]", "An object in which NULL values become JSON null.",
       [](Call c) { return make_object(c.args, true, c.context); }},
      {"OBJECT_DELETE", "object o, any key...", "Without these keys.", select_keys<false>},
      {"OBJECT_INSERT", "object o, text key, variant value, [boolean update = FALSE]",
       "With a member added. An existing key is an error unless `update` is true.",
       primitive<Function::ObjectInsert, kObject>},
      {"OBJECT_KEYS", "object o", "An array of the keys.", primitive<Function::ObjectKeys, kArray>},
      {"OBJECT_PICK", "object o, any key...", "With only these keys, or those in an array.", select_keys<true>},
      {"PARSE_JSON", kJsonText, "JSON text as a VARIANT. With 'd' a key may repeat, and its last value counts.",
       parse_json},
      {"STRIP_NULL_VALUE", kValue, "NULL in place of JSON null.",
       [](Call c) { return c.apply("NULLIF", {c[0], json_null()}); }},
      {"TO_JSON", kValue, "As compact JSON text.", primitive<Function::ToJson, kText>},
      {"TRY_PARSE_JSON", kJsonText, "PARSE_JSON, with NULL in place of an error.", parse_json},
      {"TYPEOF", kValue, "The name of the type that it holds.", primitive<Function::TypeOf, kText>},
  };
}

}  // namespace firn::bind
