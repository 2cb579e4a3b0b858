#include "catalog/sources.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace firn::catalog {

namespace {

Error read_only(const Relation& table, const Source& source) {
  if (source.endpoint.system == sql::ExternalSystem::Iceberg)
    return compilation_error(
        errc::kInvalidOperation,
        fmt::format("Table {} is read-only, because it is an Iceberg table that other programs write.",
                    display_name(table.name)));
  return compilation_error(
      errc::kInvalidOperation,
      fmt::format("Table {} is read-only, because the source {} fills it. It is dropped with that source.",
                  display_name(table.name), display_name(source.name)));
}

/// A source takes rows as they come, so its table can have no constraint that is enforced.
bool takes_any_row(const Relation& table) {
  return std::ranges::all_of(table.fields, &Field::nullable) &&
         std::ranges::count(table.keys, Key::Kind::Check, &Key::kind) == 0;
}

/// Returns whether the reference has changed.
template <class Kind>
bool follow(const Catalog& catalog, Reference& reference) {
  const Kind* object = resolve<Kind>(catalog, reference);
  if (object == nullptr || reference == Reference::to(*object)) return false;
  reference = Reference::to(*object);
  return true;
}

bool follow_secret(const Catalog& catalog, Endpoint& endpoint) {
  return endpoint.secret && follow<Secret>(catalog, *endpoint.secret);
}

/// The source of an Iceberg table has that table's name and owner.
bool follow_iceberg_table(const Catalog& catalog, Source& source) {
  if (source.endpoint.system != sql::ExternalSystem::Iceberg || source.tables.empty()) return false;
  const auto* table = catalog.get<Relation>(source.tables.front().id);
  const auto own = std::tie(source.parent, source.name, source.owner);
  if (table == nullptr || own == std::tie(table->parent, table->name, table->owner)) return false;
  std::tie(source.parent, source.name, source.owner) = std::tie(table->parent, table->name, table->owner);
  return true;
}

}  // namespace

void follow_references(Catalog& catalog) {
  for (const Source* stored : catalog.all<Source>()) {
    Source source = *stored;
    const bool has_moved = follow_iceberg_table(catalog, source);
    if (follow_secret(catalog, source.endpoint) || has_moved) catalog.put(std::move(source));
  }
  for (const Sink* stored : catalog.all<Sink>()) {
    Sink sink = *stored;
    const bool has_moved = follow<Relation>(catalog, sink.table);
    if (follow_secret(catalog, sink.endpoint) || has_moved) catalog.put(std::move(sink));
  }
}

const Source* source_of(const Catalog& catalog, const Relation& table) {
  const auto* source = table.as<Table>() != nullptr ? catalog.get<Source>(table.as<Table>()->source) : nullptr;
  return source != nullptr && std::ranges::count(source->tables, table.id, &SourceTable::id) > 0 ? source : nullptr;
}

const Source* iceberg_source_of(const Catalog& catalog, const Relation& table) {
  const Source* source = source_of(catalog, table);
  return source != nullptr && source->endpoint.system == sql::ExternalSystem::Iceberg ? source : nullptr;
}

void require_no_source(const Catalog& catalog, const Relation& table) {
  if (const Source* source = source_of(catalog, table)) throw read_only(table, *source);
}

void keep_source_tables(const Catalog& before, const Catalog& after) {
  for (const Source* source : after.all<Source>()) {
    for (const SourceTable& filled : source->tables) {
      const auto* old = before.get<Relation>(filled.id);
      const auto* table = after.get<Relation>(filled.id);
      const bool is_whole = table != nullptr && source_of(after, *table) == source && takes_any_row(*table) &&
                            std::ranges::equal(table->fields, filled.fields, {}, &Field::id);
      if (old != nullptr && !is_whole) throw read_only(*old, *source);
    }
  }
}

}  // namespace firn::catalog
