#pragma once

#include "catalog/objects.h"

// How a table's columns may change.
namespace firn::catalog {

/// Returns an id that none of the table's fields has had. It counts as taken from then on.
FieldId new_field_id(Relation& table);
/// Returns the field with this id, or null if there is none.
const Field* find_field(const std::vector<Field>& fields, FieldId id);
/// Returns whether a key of this kind has the field.
bool is_in_key(const Relation& table, FieldId field, Key::Kind kind);
/// Returns the key's declared name, or else one generated from its position in the table.
std::string key_name(const Relation& table, const Key& key);
/// Returns whether the types differ in precision or length alone, if at all.
bool is_resize(const Type& from, const Type& to);
/// Returns whether the change of type is a resize that leaves room for every value.
bool is_widening(const Type& from, const Type& to);
/// Returns `fields` with the ids that they get as the table's new columns. Each takes over the id of the column with
/// its name, or else with its origin, and that column's type if it is wider, unless the types are incompatible. The
/// others get new ids.
std::vector<Field> succeed_fields(const Relation& table, std::vector<Field> fields);
/// Gives the table these fields, and forgets the keys that lose one.
void set_fields(Relation& table, std::vector<Field> fields);

}  // namespace firn::catalog
