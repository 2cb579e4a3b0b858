#include "runtime/operators/casts.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "kernels/call.h"
#include "runtime/operators/numbers.h"
#include "types/json.h"

namespace firn::runtime {

bool conforms(const Type& from, const Type& to) {
  if (from.is_semi_structured() && to.kind == TypeKind::Variant) return true;
  return from.kind == TypeKind::Null ||
         (from.kind == to.kind && (from.kind != TypeKind::Number || from.scale <= to.scale));
}

ColumnVectorRef conformed(const ColumnVectorRef& values, const Type& from, const Type& to) {
  if (from.kind == TypeKind::Null) return share(ColumnVector::filled({}, to, values->size()));
  if (!conforms(from, to)) throw Declined();
  return from.kind == TypeKind::Number ? at_scale({values, from}, to.scale) : values;
}

Type common_type(const Type& first, const Type& second) {
  return first.kind == TypeKind::Null || (second.kind == first.kind && second.scale > first.scale) ? second : first;
}

ColumnVectorRef plain_cast(const Typed& value, const Type& to) {
  const Type& from = value.type;
  if (from.kind == TypeKind::Number && to.kind == TypeKind::Float) return as_floats(value);
  if (!conforms(from, to) || (from.kind == to.kind && from.scale > to.scale)) return nullptr;
  ColumnVectorRef result = conformed(value.values, from, to);
  if (to.kind == TypeKind::Number) return fits_precision(*result, to.precision) ? result : nullptr;
  if (to.kind != TypeKind::Varchar && to.kind != TypeKind::Binary) return result;
  const auto may_be_too_long = [&](const StringRef& text) { return std::cmp_greater(text.size, to.length); };
  return std::ranges::any_of(std::get<Strings>(result->values), may_be_too_long) ? nullptr : result;
}

ColumnVectorRef sortable(const ColumnVectorRef& values, const Type& type, StringArena& arena) {
  if (!type.is_semi_structured()) return comparable(values, type);
  ColumnVector keys = *values;
  auto& texts = std::get<Strings>(keys.values);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (!keys.is_null(row)) texts[row] = arena.keep(StringRef::of(json::sort_key(texts[row].view())));
  }
  return share(std::move(keys));
}

bool has_instants(const ColumnVector& variants) {
  const auto* texts = std::get_if<Strings>(&variants.values);
  return texts != nullptr &&
         std::ranges::any_of(*texts, [](const StringRef& text) { return json::has_instant(text.view()); });
}

ColumnVectorRef call_kernel(plan::Function function, const std::vector<Typed>& arguments, const Type& result,
                            std::size_t rows, StringArena& arena) {
  std::vector<kernels::Argument> given;
  given.reserve(arguments.size());
  for (const Typed& argument : arguments) given.push_back({argument.values.get(), argument.type});
  try {
    ColumnVector values = kernels::call(function, given, result, rows, arena);
    if (result.kind == TypeKind::Number && !fits_precision(values, result.precision)) throw Declined();
    return share(std::move(values));
  } catch (const Error&) {
    // DuckDB raises the error, with the user's expression in it.
    throw Declined();
  }
}

}  // namespace firn::runtime
