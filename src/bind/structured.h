#pragma once

#include <optional>

#include "bind/scalar_context.h"
#include "plan/expr.h"
#include "types/structured_cast.h"

// The coercions of structured types, and access to their parts.
namespace firn::bind {

/// Returns the type to which both convert without a cast. Returns nothing unless both are structured alike.
std::optional<Type> common_structured_type(const Type& a, const Type& b);

/// Binds a CAST to a structured type, which may have RENAME FIELDS or ADD FIELDS.
plan::ExprRef bind_structured_cast(const plan::ExprRef& value, const Type& type, FieldMatch match,
                                   const ScalarContext& context);

/// Binds GET or a subscript of a structured value. The result has the type of the element or field.
plan::ExprRef bind_structured_subscript(const plan::ExprRef& value, const plan::ExprRef& key,
                                        const ScalarContext& context);
/// Does the same for GET_PATH.
plan::ExprRef bind_structured_path(const plan::ExprRef& value, const plan::ExprRef& path, const ScalarContext& context);

/// Converts a value to the key type of a map, and then to the text under which the map holds it.
plan::ExprRef map_key_text(const Type& map, const plan::ExprRef& key, const ScalarContext& context);
/// Gives a part, which has been taken from a structured value as a VARIANT, its own type.
plan::ExprRef typed_part(const plan::ExprRef& variant, const Type& type);

}  // namespace firn::bind
