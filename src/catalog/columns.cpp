#include "catalog/columns.h"

#include <fmt/core.h>

#include <algorithm>

namespace firn::catalog {
namespace {

FieldId highest_field(const Relation& table) {
  FieldId highest = table.last_field;
  for (const Field& field : table.fields) highest = std::max(highest, field.id);
  return highest;
}

FieldId next(FieldId id) { return static_cast<FieldId>(raw(id) + 1); }

}  // namespace

FieldId new_field_id(Relation& table) { return table.last_field = next(highest_field(table)); }

const Field* find_field(const std::vector<Field>& fields, FieldId id) {
  const auto found = std::ranges::find(fields, id, &Field::id);
  return found == fields.end() ? nullptr : &*found;
}

bool is_in_key(const Relation& table, FieldId field, Key::Kind kind) {
  return std::ranges::any_of(table.keys, [&](const Key& key) {
    return key.kind == kind && std::ranges::find(key.fields, field) != key.fields.end();
  });
}

std::string key_name(const Relation& table, const Key& key) {
  return key.name.empty() ? fmt::format("SYS_CONSTRAINT_{}_{}", raw(table.id), &key - table.keys.data() + 1) : key.name;
}

bool is_resize(const Type& from, const Type& to) {
  return from.kind == to.kind && from.scale == to.scale && from.structure == to.structure;
}

bool is_widening(const Type& from, const Type& to) {
  return is_resize(from, to) && from.precision <= to.precision && from.length <= to.length;
}

std::vector<Field> succeed_fields(const Relation& table, std::vector<Field> fields) {
  FieldId last = highest_field(table);
  for (Field& field : fields) {
    auto old = std::ranges::find(table.fields, field.name, &Field::name);
    if (old == table.fields.end()) {
      old = std::ranges::find_if(table.fields, [&](const Field& each) {
        const auto follows_it = [&](const Field& other) {
          return other.name == each.name || (&other < &field && other.id == each.id);
        };
        return each.origin == field.origin && std::ranges::none_of(fields, follows_it);
      });
    }
    if (old != table.fields.end()) field.former = old->former;
    if (old == table.fields.end() || !is_resize(old->type, field.type)) {
      if (old != table.fields.end()) field.former.push_back({old->id, old->type});
      field.id = last = next(last);
      continue;
    }
    field.id = old->id;
    field.added_on = old->added_on;
    if (is_widening(field.type, old->type)) field.type = old->type;
  }
  return fields;
}

void set_fields(Relation& table, std::vector<Field> fields) {
  table.last_field = highest_field(table);
  table.fields = std::move(fields);
  std::erase_if(table.keys, [&](const Key& key) {
    return std::ranges::any_of(key.fields, [&](FieldId id) { return find_field(table.fields, id) == nullptr; });
  });
}

}  // namespace firn::catalog
