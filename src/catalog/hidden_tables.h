// A hidden table keeps rows for another object, its host: a materialized view's result, a stage's directory, or what a
// pipe or source has rejected. It has its host's name, schema and owner, and statements reach it only through its host.
#pragma once

#include "catalog/catalog.h"

namespace firn::catalog {

/// Returns null if the object has no hidden table yet.
const Relation* hidden_table_of(const Catalog& catalog, const Object& host);
/// Returns a hidden table for the host, without fields.
Relation new_hidden_table(const Object& host, ObjectId id, Instant now, Relation::Payload payload);
/// Completes an edit of the catalog: each hidden table is renamed, moved, given away or removed with its host.
void follow_hosts(Catalog& catalog);

}  // namespace firn::catalog
