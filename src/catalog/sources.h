// The rules that tie connectors to the other objects of a catalog.
#pragma once

#include "catalog/catalog.h"

namespace firn::catalog {

/// Returns the object, or else the one that has taken its name, or else null.
template <class Kind>
const Kind* resolve(const Catalog& catalog, const Reference& reference) {
  const auto* object = catalog.get<Kind>(reference.id);
  return object != nullptr ? object : catalog.find<Kind>(reference.schema, reference.name);
}

/// Returns the source that fills a table, or null.
const Source* source_of(const Catalog& catalog, const Relation& table);
/// Does the same only for a table of CREATE ICEBERG TABLE.
const Source* iceberg_source_of(const Catalog& catalog, const Relation& table);

/// Throws if a source fills the table, since then nothing else may write to it.
void require_no_source(const Catalog& catalog, const Relation& table);

/// Completes an edit of the catalog: each reference takes the present id and name of what it resolves to.
void follow_references(Catalog& catalog);

/// Completes an edit of the catalog. Throws if a source has lost a table, or one has other columns than it writes.
void keep_source_tables(const Catalog& before, const Catalog& after);

}  // namespace firn::catalog
