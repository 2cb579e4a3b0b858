#include "connectors/postgres/evolve.h"

#include <algorithm>

#include "connectors/postgres/table_reader.h"
#include "connectors/postgres/types.h"
#include "connectors/source_tables.h"
#include "plan/expr.h"

namespace firn::connectors::postgres {

namespace {

using catalog::Relation;
using catalog::SourceTable;

/// A rewrite removes the initial values from PostgreSQL's catalogs, while changes that need them may still be unread.
void keep_initial_values(const catalog::UpstreamTable& known, catalog::UpstreamTable& now) {
  for (std::size_t i = 0; i < std::min(known.columns.size(), now.columns.size()); ++i)
    now.columns[i].initial = known.columns[i].initial;
}

Relation with_added_columns(const Job& job, storage::Statement& statement, SourceTable& filled) {
  const auto* stored = statement.catalog().get<Relation>(filled.id);
  if (stored == nullptr) throw cancelled_error();
  Relation table = *stored;
  const std::vector<catalog::UpstreamColumn>& columns = filled.upstream.columns;
  while (table.fields.size() < columns.size())
    table.fields.push_back(new_field(table, columns[table.fields.size()], false));

  const TableReader reader(job, filled.upstream, table);
  for (std::size_t i = stored->fields.size(); i < columns.size(); ++i) {
    catalog::Field& field = table.fields[i];
    Value initial;
    reader.read(i, columns[i].initial, initial);
    if (is_null(initial)) field.added_on = statement.now();
    statement.add_field(table.id, {field.id, field.type}, plan::literal(initial, field.type));
    filled.fields.push_back(field.id);
  }
  return table;
}

void store_descriptions(const Job& job, catalog::Source& source) {
  const auto has_grown = [](const SourceTable& filled) {
    return filled.fields.size() < filled.upstream.columns.size();
  };
  storage::Transaction transaction(job.store);
  for (const SourceTable& filled : source.tables) {
    if (has_grown(filled)) job.lock(transaction, filled.id);
  }
  catalog::Source grown;
  transaction.run_and_commit(job.watch, [&](storage::Statement& statement) {
    grown = source;
    std::vector<Relation> tables;
    for (SourceTable& filled : grown.tables) {
      if (has_grown(filled)) tables.push_back(with_added_columns(job, statement, filled));
    }
    put_source(statement, grown, tables, false);
  });
  source = std::move(grown);
}

}  // namespace

bool is_unchanged(Connection& connection, const catalog::Source& source) {
  Names names;
  for (const SourceTable& filled : source.tables) names.push_back(filled.upstream.name);
  std::vector<Inspection> found = inspect(connection, names, publication_of(source));
  for (std::size_t i = 0; i < found.size(); ++i) {
    keep_initial_values(source.tables[i].upstream, found[i].table);
    if (found[i].table != source.tables[i].upstream) return false;
  }
  return true;
}

Evolution evolve(const Job& job, Connection& connection, catalog::Source& source, std::optional<std::uint32_t> only,
                 bool may_add) {
  std::vector<SourceTable*> tables;
  Names names;
  for (SourceTable& filled : source.tables) {
    if (only.value_or(filled.upstream.id) != filled.upstream.id) continue;
    tables.push_back(&filled);
    names.push_back(filled.upstream.name);
  }
  std::vector<Inspection> found = inspect(connection, names, publication_of(source));
  Evolution most = Evolution::None;
  for (std::size_t i = 0; i < found.size(); ++i) {
    keep_initial_values(tables[i]->upstream, found[i].table);
    most = std::max(most, evolution_of(job, connection, tables[i]->upstream, found[i]));
  }
  if (most == Evolution::Harmless || (most == Evolution::AddsColumns && may_add)) {
    for (std::size_t i = 0; i < found.size(); ++i) tables[i]->upstream = found[i].table;
    store_descriptions(job, source);
  }
  return most;
}

}  // namespace firn::connectors::postgres
