// The canonical JSON of types/json.h. Trino's own JSON type would round numbers and refuse `undefined`, so values are
// taken apart and put together as text.
#pragma once

#include "engine/trino/scalar/pattern.h"

namespace firn::engine::trino {

Sql json_string(const Sql& text);
Sql json_float(const Sql& number);
/// Builds an ARRAY from an array of JSON texts, in which NULL is `undefined`.
Sql json_array(const Sql& elements);
/// Builds an OBJECT from an array of `"key":value`, in any order. The SQL fails if a key comes twice.
Sql json_object(const Sql& members);
/// Gives the text as canonical JSON, or NULL if it is not valid. With `allow_duplicates`, the last member with a key
/// counts.
Sql json_parsed(const Sql& text, bool allow_duplicates = false);

/// These do what json::plain and json::by_instants do.
Sql json_plain(const Sql& json);
Sql json_by_instants(const Sql& json);
/// Gives the text of a string, and the JSON of anything else.
Sql json_unquoted(const Sql& json);
/// Casts the value to VARCHAR.
Sql json_text(const Sql& json);
/// Gives an array of JSON texts, which is empty unless the value is an array.
Sql json_elements(const Sql& json);
/// Gives an array of `"key":value`, which is empty unless the value is an object.
Sql json_members(const Sql& json);
/// Returns the two parts of a member, as JSON.
Sql json_key(const Sql& member);
Sql json_value(const Sql& member);

/// Returns something that Trino sorts as Firn sorts the value.
Sql sortable(const Sql& value, const Type& type);
/// Sorts an array of JSON texts as Firn sorts their values.
Sql json_sorted(const Sql& elements);

}  // namespace firn::engine::trino
