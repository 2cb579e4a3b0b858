#include "storage/reload.h"

#include <algorithm>

#include "delta/by_value.h"
#include "plan/build.h"
#include "storage/statement.h"

namespace firn::storage {
namespace {

/// Such a stream or custom incremental table takes no updates, so it would miss the reloaded rows.
bool has_append_only_reader(const catalog::Catalog& catalog, ObjectId table) {
  return std::ranges::any_of(catalog.all<catalog::Relation>(), [&](const catalog::Relation* relation) {
    if (relation->is_custom_incremental()) return relation->dynamic().append_only_inputs.contains(table);
    const auto* stream = relation->as<catalog::Stream>();
    return stream != nullptr && stream->append_only && std::ranges::count(stream->base_tables, table) > 0;
  });
}

}  // namespace

std::optional<plan::Changes> changes_of_reload(const catalog::Catalog& catalog, const catalog::Relation& table,
                                               const Version& old, const plan::PlanRef& rows) {
  const auto key = std::ranges::find_if(
      table.keys, [](const catalog::Key& each) { return each.kind == catalog::Key::Kind::Primary && each.rely; });
  if (key == table.keys.end() || table.kind() != catalog::RelationKind::Table || !table.change_tracking ||
      table.row_timestamp || old.rows == 0 || plan::is_empty(rows) || has_append_only_reader(catalog, table.id)) {
    return std::nullopt;
  }
  const plan::PlanRef stored = stored_rows(Target::of(table).layout, old);
  plan::Columns columns;
  for (const FieldId field : key->fields)
    columns.push_back(
        stored->columns.at(std::ranges::find(table.fields, field, &catalog::Field::id) - table.fields.begin()));
  return delta::change_by_key(stored, rows, columns);
}

}  // namespace firn::storage
