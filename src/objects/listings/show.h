// What the descriptors' `show` functions are given, and what they share.
#pragma once

#include <algorithm>

#include "execution/flag_words.h"
#include "execution/listing.h"
#include "execution/statement_context.h"

namespace firn::objects {

struct ShowRequest {
  const execution::StatementContext& ctx;
  const bind::Names& names;
  const sql::Show& show;

  /// Returns the object whose contents are to be listed, or zero for everything. Throws if it does not exist.
  [[nodiscard]] ObjectId scope() const;
  /// Returns an empty listing with these columns, or with the five of SHOW TERSE.
  [[nodiscard]] execution::Listing listing(std::string_view columns) const;
};

/// Adds what SHOW ... HISTORY has: a last column, and a row for each dropped object that can be restored.
void add_dropped(const ShowRequest& request, bind::Table& table);

template <class Kind>
std::vector<const Kind*> by_name(std::vector<const Kind*> objects) {
  std::ranges::stable_sort(objects, {}, [](const Kind* object) -> const std::string& { return object->name; });
  return objects;
}

/// Returns the objects that the session sees in a database or schema, sorted by qualified name. Zero means everywhere.
template <class Kind>
std::vector<const Kind*> objects_within(const bind::Names& names, ObjectId within) {
  const catalog::Catalog& catalog = names.catalog();
  auto objects = names.all<Kind>();
  std::erase_if(objects, [&](const Kind* object) {
    const bool inside = within == ObjectId{} || within == object->id || within == object->parent ||
                        within == catalog.database_of(*object).id;
    return !inside;
  });
  std::ranges::stable_sort(objects, {}, [&](const Kind* object) {
    return std::tie(catalog.database_of(*object).name, catalog.schema_of(*object).name, object->name);
  });
  return objects;
}

/// Returns the cells `created_on`, `name`, `owner`, `comment` and `owner_role_type`. The second form, for an object in
/// a schema, adds `database_name` and `schema_name`.
execution::Cells object_cells(const catalog::Object& object);

execution::Cells object_cells(const catalog::Catalog& catalog, const catalog::Object& object);

}  // namespace firn::objects
