// Puts a source and its tables in the catalog.
#pragma once

#include "connectors/job.h"

namespace firn::connectors {

/// What only the statement that creates or alters a source can do.
struct Creation {
  /// Returns a new table of this name beside the source, without fields. Throws if the name is taken.
  std::function<catalog::Relation(const std::string& name)> new_table;
  /// If this is set, it is called in the statement that commits, before the source is put in the catalog.
  std::function<void(storage::Statement&)> prepare;
};

/// Has the statement commit the source's endpoint, token and tables, and those tables' fields and keys. Whatever else
/// has been altered meanwhile is kept. A table that the source no longer has is dropped.
void put_source(storage::Statement& statement, const catalog::Source& source,
                const std::vector<catalog::Relation>& tables, bool is_new);

}  // namespace firn::connectors
