#include "objects/listings/foreign_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "catalog/columns.h"
#include "execution/listing.h"
#include "sql/cursor.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Key;
using catalog::Relation;

struct Referent {
  const Relation* table = nullptr;
  std::vector<std::string> columns;
  std::string key_name;
};

std::vector<std::string> column_names(const Relation& table, const Key& key) {
  std::vector<std::string> names;
  for (const FieldId field : key.fields) names.push_back(catalog::find_field(table.fields, field)->name);
  return names;
}

/// Foreign keys are not enforced, so the table that one refers to may be gone. The result's table is then null.
Referent referent_of(const bind::Names& names, const Relation& table, const Key& key) {
  sql::Cursor in(key.references, {}, {});
  Referent found;
  try {
    found.table = names.inside(table).find_relation(in.name());
  } catch (const Error&) {
    return {};
  }
  if (found.table == nullptr) return {};
  for (const sql::Identifier& column : in.at("(") ? in.identifier_list() : sql::Identifiers{}) {
    found.columns.push_back(column.name);
  }
  for (const Key& other : found.table->keys) {
    if (other.kind != Key::Kind::Primary && other.kind != Key::Kind::Unique) continue;
    if (found.columns.empty() && other.kind == Key::Kind::Primary) found.columns = column_names(*found.table, other);
    if (found.columns == column_names(*found.table, other)) found.key_name = catalog::key_name(*found.table, other);
  }
  return found;
}

}  // namespace

void require_unreferenced(const bind::Names& names, const catalog::Object& dropped, const std::string& key_name) {
  const catalog::Catalog& catalog = names.catalog();
  const std::vector<ObjectId> contents = catalog.with_contents(dropped.id);
  const std::set<ObjectId> inside(contents.begin(), contents.end());
  for (const Relation* table : catalog.all<Relation>()) {
    if (key_name.empty() && inside.contains(table->id)) continue;
    for (const Key& key : table->keys) {
      const Referent to = key.kind == Key::Kind::Foreign ? referent_of(names, *table, key) : Referent{};
      if (to.table == nullptr || !inside.contains(to.table->id) || (!key_name.empty() && to.key_name != key_name))
        continue;
      throw compilation_error(
          errc::kStillReferenced,
          fmt::format(
              "Cannot drop '{}' with RESTRICT: it is referenced by a foreign key of {}. Drop that key, or use CASCADE.",
              key_name.empty() ? dropped.name : key_name,
              names.sees(*table) ? catalog.qualified_name(*table) : "another table"));
    }
  }
}

bind::Table list_foreign_keys(const bind::Names& names, const std::vector<const Relation*>& referring,
                              const std::vector<const Relation*>& referred) {
  const catalog::Catalog& catalog = names.catalog();
  Listing rows(
      "created_on:time pk_database_name pk_schema_name pk_table_name pk_column_name fk_database_name fk_schema_name "
      "fk_table_name fk_column_name key_sequence:number update_rule delete_rule fk_name pk_name deferrability rely "
      "comment");
  for (const Relation* table : referring) {
    for (const Key& key : table->keys) {
      const Referent to = key.kind == Key::Kind::Foreign ? referent_of(names, *table, key) : Referent{};
      if (std::ranges::find(referred, to.table) == referred.end()) continue;
      const std::vector<std::string> columns = column_names(*table, key);
      for (std::size_t i = 0; i < std::min(columns.size(), to.columns.size()); ++i) {
        rows.add({{"created_on", table->created_on},
                  {"pk_database_name", catalog.database_of(*to.table).name},
                  {"pk_schema_name", catalog.schema_of(*to.table).name},
                  {"pk_table_name", to.table->name},
                  {"pk_column_name", to.columns[i]},
                  {"fk_database_name", catalog.database_of(*table).name},
                  {"fk_schema_name", catalog.schema_of(*table).name},
                  {"fk_table_name", table->name},
                  {"fk_column_name", columns[i]},
                  {"key_sequence", static_cast<std::int64_t>(i + 1)},
                  {"update_rule", "NO ACTION"},
                  {"delete_rule", "NO ACTION"},
                  {"fk_name", catalog::key_name(*table, key)},
                  {"pk_name", to.key_name},
                  {"deferrability", "NOT DEFERRABLE"},
                  {"rely", key.rely ? "true" : "false"}});
      }
    }
  }
  return rows.take();
}

}  // namespace firn::objects
