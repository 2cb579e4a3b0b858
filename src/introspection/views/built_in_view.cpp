#include "introspection/views/built_in_view.h"

#include <fmt/core.h>

#include "bind/text_match.h"
#include "catalog/role_keys.h"

namespace firn::introspection {

using namespace execution;

std::vector<const catalog::Relation*> Subject::relations() const {
  auto found = all<catalog::Relation>();
  std::erase_if(found, [](const catalog::Relation* each) { return each->kind() == catalog::RelationKind::Stream; });
  return found;
}

bind::Table BuiltInView::table(const Subject* subject) const {
  Listing rows(columns, kNanosecondScale);
  if (subject != nullptr && fill != nullptr) fill(*subject, rows);
  bind::Table result = rows.take();
  for (std::string& column : result.names) {
    if (column.starts_with('*')) column.replace(0, 1, noun);
  }
  return result;
}

const BuiltInView& view_named(std::span<const BuiltInView> views, std::string_view schema, const sql::Name& name) {
  std::vector<std::string> known;
  for (const BuiltInView& view : views) {
    if (view.name == name.last()) return view;
    known.emplace_back(view.name);
  }
  throw compilation_error(
      errc::kUnsupported,
      fmt::format("Unsupported feature '{}.{}'.{}", schema, name.last(), bind::did_you_mean(name.last(), known)),
      name.location);
}

Containers::Containers(const catalog::Catalog& catalog, const catalog::Object& object)
    : schema(catalog.get_even_if_dropped<catalog::Schema>(object.parent)),
      database(catalog.get_even_if_dropped<catalog::Database>(schema != nullptr ? schema->parent : object.parent)) {}

std::optional<std::string> name_if_any(const catalog::Object* object) {
  return object != nullptr ? std::optional(object->name) : std::nullopt;
}

std::optional<std::int64_t> id_if_any(const catalog::Object* object) {
  return object != nullptr ? std::optional(raw(object->id)) : std::nullopt;
}

Cells common_cells(const catalog::Object& object) {
  const std::optional<std::string> owner = unless_empty(object.dropped_on ? "" : catalog::role_name(object.owner));
  return {{"*_ID", raw(object.id)},
          {"*_NAME", object.name},
          {"*_OWNER", owner},
          {"OWNER_ROLE_TYPE", unless_empty(owner ? catalog::role_type(object.owner) : "")},
          {"CREATED", object.created_on},
          {"LAST_ALTERED", object.created_on},
          {"DELETED", object.dropped_on},
          {"COMMENT", unless_empty(object.comment)}};
}

Cells placed_cells(const catalog::Catalog& catalog, const catalog::Object& object) {
  const Containers in(catalog, object);
  Cells cells = common_cells(object);
  cells.insert(cells.end(), {{"*_CATALOG", name_if_any(in.database)},
                             {"*_CATALOG_ID", id_if_any(in.database)},
                             {"*_SCHEMA", name_if_any(in.schema)},
                             {"*_SCHEMA_ID", id_if_any(in.schema)}});
  return cells;
}

Cell value_cell(std::string_view column, Value value) {
  Cell cell(column, 0);
  cell.value = std::move(value);
  return cell;
}

std::vector<catalog::Grant> grants_on(const catalog::Object& object) {
  std::vector<catalog::Grant> grants = object.grants;
  std::erase_if(grants, [](const catalog::Grant& grant) { return !grant.future_kind.empty(); });
  if (!object.owner.empty())
    grants.insert(grants.begin(), {catalog::kOwnership, object.owner, object.owner, object.created_on, true});
  return grants;
}

}  // namespace firn::introspection
