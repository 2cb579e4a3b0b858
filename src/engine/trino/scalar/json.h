// The canonical JSON of types/json.h. Trino's own JSON type would round numbers and refuse `undefined`, so values are
// taken apart and put together as text.
#pragma once

#include "engine/trino/scalar/pattern.h"

namespace firn::engine::trino {

Sql json_string(const Sql& text);
Sql json_float(const Sql& number);
/// From an array of JSON texts, in which NULL is `undefined`.
Sql json_array(const Sql& elements);
/// From an array of `"key":value`, in any order. Fails if a key comes twice.
Sql json_object(const Sql& members);
/// Canonical JSON for any, or NULL if it is not valid. With `allow_duplicates`, the last member with a key counts.
Sql json_parsed(const Sql& text, bool allow_duplicates = false);

/// As json::plain and json::by_instants.
Sql json_plain(const Sql& json);
Sql json_by_instants(const Sql& json);
/// The text of a string; the JSON of anything else.
Sql json_unquoted(const Sql& json);
/// Its cast to VARCHAR.
Sql json_text(const Sql& json);
/// An array of JSON texts, which is empty unless it is an array.
Sql json_elements(const Sql& json);
/// An array of `"key":value`, which is empty unless it is an object.
Sql json_members(const Sql& json);
/// The two parts of a member, as JSON.
Sql json_key(const Sql& member);
Sql json_value(const Sql& member);

/// Something that Trino sorts as Firn sorts the value.
Sql sortable(const Sql& value, const Type& type);
/// An array of JSON texts, in that order.
Sql json_sorted(const Sql& elements);

}  // namespace firn::engine::trino
