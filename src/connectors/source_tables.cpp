#include "connectors/source_tables.h"

#include <algorithm>

namespace firn::connectors {

using catalog::Relation;
using catalog::Source;

namespace {

void put_table(catalog::Catalog& catalog, const Relation& table) {
  const auto* latest = catalog.get<Relation>(table.id);
  Relation merged = latest != nullptr ? *latest : table;
  merged.fields = table.fields;
  merged.last_field = table.last_field;
  merged.keys = table.keys;
  catalog.put(std::move(merged));
}

}  // namespace

void put_source(storage::Statement& statement, const Source& source, const std::vector<Relation>& tables, bool is_new) {
  statement.edit_catalog([source, tables, is_new, now = statement.now()](catalog::Catalog& catalog) {
    const auto* latest = catalog.get<Source>(source.id);
    if (latest == nullptr && !is_new) throw cancelled_error();
    Source merged = is_new ? source : *latest;
    for (const catalog::SourceTable& old : merged.tables) {
      if (std::ranges::count(source.tables, old.id, &catalog::SourceTable::id) == 0) catalog.drop(old.id, now);
    }
    merged.endpoint = source.endpoint;
    merged.token = source.token;
    merged.tables = source.tables;
    catalog.put(std::move(merged));
    for (const Relation& table : tables) put_table(catalog, table);
  });
}

}  // namespace firn::connectors
