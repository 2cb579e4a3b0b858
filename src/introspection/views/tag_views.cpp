#include "introspection/views/tag_views.h"

#include <algorithm>

#include "catalog/governance.h"
#include "introspection/views/catalog_views.h"
#include "objects/listings/attachment_listings.h"
#include "types/json.h"

namespace firn::introspection {

using namespace execution;

namespace {

bool sees_tagging_of(const bind::Names& names, const catalog::Object& object) {
  return names.sees(object) || names.access().allows(account_of(names.catalog()), "APPLY TAG");
}

std::string_view tag_domain(const catalog::AnyObject& object, const std::string& column) {
  if (!column.empty()) return "COLUMN";
  const auto* relation = std::get_if<catalog::Relation>(&object);
  return relation != nullptr && relation->has_rows() ? "TABLE" : keyword_of(object);
}

/// Returns the cells for a tag that an object has, or one of its columns.
Cells tag_reference_cells(const catalog::Catalog& catalog, const catalog::AnyObject& any, const std::string& column,
                          const catalog::EffectiveTag& tag) {
  const catalog::Object& object = base_of(any);
  const Containers in(catalog, object);
  Cells cells{{"TAG_DATABASE", catalog.database_of(*tag.tag).name},
              {"TAG_SCHEMA", catalog.schema_of(*tag.tag).name},
              {"TAG_ID", raw(tag.tag->id)},
              {"TAG_NAME", tag.tag->name},
              {"TAG_VALUE", tag.value->value},
              {"APPLY_METHOD", tag.holder->id == object.id && tag.value->column == column ? "MANUAL" : "INHERITED"},
              {"OBJECT_DATABASE", name_if_any(in.database)},
              {"OBJECT_SCHEMA", name_if_any(in.schema)},
              {"OBJECT_ID", raw(object.id)},
              {"OBJECT_NAME", object.name},
              {"OBJECT_DELETED", object.dropped_on},
              {"DOMAIN", tag_domain(any, column)},
              {"COLUMN_NAME", unless_empty(column)}};
  if (const auto* relation = std::get_if<catalog::Relation>(&any)) {
    const auto field = std::ranges::find(relation->fields, column, &catalog::Field::name);
    if (field != relation->fields.end()) cells.emplace_back("COLUMN_ID", column_id(object.id, field->id));
  }
  return cells;
}

bind::Table tag_references(const SessionState& state, const Row& args, bool all_columns) {
  if (is_null(args[0]) || is_null(args[1]))
    throw compilation_error(errc::kInvalidValue, "The references of tags take an object's name and its domain.");
  const auto& domain = std::get<std::string>(args[1]);
  if (all_columns && !same_ignoring_case(domain, "TABLE"))
    throw compilation_error(errc::kInvalidValue, "TAG_REFERENCES_ALL_COLUMNS takes the domain TABLE, for a view too.");
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const objects::TagHolder holder =
      objects::tag_holder(state.names(*catalog, "SELECT"), std::get<std::string>(args[0]), domain);
  const catalog::AnyObject& object = *catalog->objects().at(holder.object->id);
  Listing rows(
      "TAG_DATABASE TAG_SCHEMA TAG_NAME TAG_VALUE APPLY_METHOD LEVEL OBJECT_DATABASE OBJECT_SCHEMA "
      "OBJECT_NAME DOMAIN COLUMN_NAME");
  const auto add = [&](const std::string& column) {
    for (const catalog::EffectiveTag& tag : catalog::tags_of(*catalog, *holder.object, column)) {
      rows.add(tag_reference_cells(*catalog, object, column, tag),
               {{"LEVEL", tag_domain(*catalog->objects().at(tag.holder->id), tag.value->column)}});
    }
  };
  if (all_columns) {
    for (const catalog::Field& field : std::get<catalog::Relation>(object).fields) add(field.name);
  } else {
    add(holder.column);
  }
  return rows.take();
}

}  // namespace

void list_tags(const Subject& subject, Listing& rows) {
  for (const auto* tag : subject.in_account<catalog::Tag>()) {
    if (!sees_tagging_of(subject.names, *tag)) continue;
    const Containers in(subject.catalog(), *tag);
    std::vector<std::string> allowed;
    std::ranges::transform(tag->allowed_values, std::back_inserter(allowed), json::string);
    rows.add(placed_cells(subject.catalog(), *tag),
             {{"*_DATABASE_ID", id_if_any(in.database)},
              {"*_DATABASE", name_if_any(in.database)},
              {"*_COMMENT", unless_empty(tag->comment.empty() ? "" : json::string(tag->comment))},
              {"ALLOWED_VALUES", unless_empty(allowed.empty() ? "" : json::array(allowed))}});
  }
}

void list_tag_references(const Subject& subject, Listing& rows) {
  const catalog::Catalog& catalog = subject.catalog();
  for (const auto* objects : {&catalog.objects(), &catalog.dropped()}) {
    for (const auto& [id, any] : *objects) {
      const catalog::Object& object = base_of(*any);
      if (!is_listed(object) || !sees_tagging_of(subject.names, object)) continue;
      for (const catalog::TagValue& value : object.tags) {
        if (const auto* tag = catalog.get<catalog::Tag>(value.tag))
          rows.add(tag_reference_cells(catalog, *any, value.column, {tag, &object, &value}));
      }
    }
  }
}

bind::TableFunction tag_references_function(const SessionState& state, bool all_columns) {
  return {{{"OBJECT_NAME", Type::varchar()}, {"OBJECT_DOMAIN", Type::varchar()}},
          [&state, all_columns](const Row& args) { return tag_references(state, args, all_columns); }};
}

}  // namespace firn::introspection
