#include "bind/structured.h"

#include <fmt/core.h>

#include <algorithm>

#include "bind/coercion.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "plan/structured_cast.h"
#include "types/json.h"
#include "types/structure.h"

namespace firn::bind {
namespace {

bool is_zoned(const Type& type) { return type.kind == TypeKind::TimestampLtz || type.kind == TypeKind::TimestampTz; }

/// Parts convert more sparingly than whole values do: numbers among themselves, and instants among themselves.
std::optional<Type> common_part_type(const Type& a, const Type& b) {
  if (a.structure || b.structure) return common_structured_type(a, b);
  const int scale = std::max(a.scale, b.scale);
  if (a.kind == TypeKind::Number && b.kind == TypeKind::Number)
    return number_type(std::max(leading_digits(a), leading_digits(b)), scale);
  if (a.is_numeric() && b.is_numeric()) return Type::floating();
  if (a.kind != b.kind && !(is_zoned(a) && is_zoned(b))) return std::nullopt;
  return Type{std::max(a.kind, b.kind), 0, scale, std::max(a.length, b.length)};
}

const std::string& constant_key(const plan::ExprRef& key, const ScalarContext& context) {
  if (const std::string* text = constant_text(key)) return *text;
  throw compilation_error(errc::kInvalidValue,
                          "The key of a structured OBJECT, or a path in a structured value, must be a constant string.",
                          context.location);
}

}  // namespace

std::optional<Type> common_structured_type(const Type& a, const Type& b) {
  if (!a.structure || !has_form(b, a.structure->form) || a.structure->parts.size() != b.structure->parts.size())
    return std::nullopt;
  if (a == b) return a;
  Structure common{a.structure->form};
  for (const TypePart& left : a.structure->parts) {
    const TypePart& right = b.structure->parts[common.parts.size()];
    const std::optional<Type> type = common_part_type(left.type, right.type);
    if (!type || left.name != right.name) return std::nullopt;
    common.parts.push_back({left.name, *type, left.nullable || right.nullable});
  }
  return structured_type(common);
}

plan::ExprRef bind_structured_cast(const plan::ExprRef& value, const Type& type, FieldMatch match,
                                   const ScalarContext& context) {
  if (match != FieldMatch::ByName && (!value->type.structure || !type.structure)) {
    throw compilation_error(errc::kBadCast, "RENAME FIELDS and ADD FIELDS are for a cast between structured types.",
                            context.location);
  }
  if (!casts_to_structured(value->type, type, match)) {
    throw compilation_error(errc::kBadCast,
                            fmt::format("invalid type [{}] for a cast to {}", to_string(value->type), to_string(type)),
                            context.location);
  }
  if (value->type == type) return value;
  return plan::structured_cast({value, plan::text(context.environment.time_zone())}, type, match);
}

plan::ExprRef typed_part(const plan::ExprRef& variant, const Type& type) {
  return type.kind == TypeKind::Variant ? variant : plan::call(plan::Function::Cast, {variant}, type);
}

plan::ExprRef map_key_text(const Type& map, const plan::ExprRef& key, const ScalarContext& context) {
  const bool is_numeric = map.structure->map_key().is_numeric();
  const bool is_whole = key->type.kind == TypeKind::Number && key->type.scale == 0;
  if (key->type.kind != TypeKind::Null && (is_numeric ? !is_whole : key->type.kind != TypeKind::Varchar)) {
    throw compilation_error(errc::kCannotConvert,
                            fmt::format("A key of {} cannot be of type {}.", to_string(map), to_string(key->type)),
                            context.location);
  }
  return to_text(key, context);
}

plan::ExprRef bind_structured_subscript(const plan::ExprRef& value, const plan::ExprRef& key,
                                        const ScalarContext& context) {
  const auto part = [&](plan::Function function, const plan::ExprRef& place, const TypePart& of) {
    return typed_part(plan::call(function, {value, place}, Type::variant()), of.type);
  };
  if (has_form(value->type, Structure::Form::Array))
    return part(plan::Function::Element, to_integer(key, context), value->type.structure->element());
  if (has_form(value->type, Structure::Form::Map))
    return part(plan::Function::Member, map_key_text(value->type, key, context), value->type.structure->element());
  const std::string& name = constant_key(key, context);
  if (const TypePart* field = value->type.structure->field(name)) return part(plan::Function::Member, key, *field);
  throw compilation_error(errc::kInvalidIdentifier, fmt::format("{} has no field '{}'.", to_string(value->type), name),
                          context.location);
}

plan::ExprRef bind_structured_path(const plan::ExprRef& value, const plan::ExprRef& path,
                                   const ScalarContext& context) {
  plan::ExprRef found = value;
  for (const json::Step& step : json::path_steps(constant_key(path, context))) {
    const auto* key = std::get_if<std::string_view>(&step);
    found = bind_subscript(found,
                           key != nullptr ? string_literal(std::string(*key))
                                          : plan::integer(static_cast<std::int64_t>(std::get<std::size_t>(step))),
                           context);
  }
  return found;
}

}  // namespace firn::bind
