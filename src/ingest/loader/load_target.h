// What the loader needs from the session that it loads for.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/watch.h"
#include "catalog/catalog.h"
#include "plan/plan.h"
#include "storage/store.h"

namespace firn::ingest::loader {

/// Rows that come from outside SQL, with a name for each column of the plan.
struct NamedRows {
  plan::PlanRef plan;
  std::vector<std::string> names;
  /// If set, this is called once the rows are written, and the load is undone if it throws.
  std::function<void()> confirm;
};

struct LoadResult {
  std::string table;  ///< The table's qualified name.
  std::int64_t rows = 0;
  bool created = false;
};

/// The table that a load fills. The session supplies the functions, since it resolves names and checks privileges.
struct LoadTarget {
  /// Plans the rows for the table, which is null if it is to be created.
  using RowSource = std::function<NamedRows(const catalog::Relation* table)>;

  storage::Store& store;
  std::string time_zone;
  /// Returns the table, or nothing if it does not exist yet.
  std::function<std::optional<catalog::Relation>()> find;
  /// Appends the rows to the table, or creates it from them, in one statement.
  std::function<LoadResult(const RowSource&, const Watch&)> write;
};

}  // namespace firn::ingest::loader
