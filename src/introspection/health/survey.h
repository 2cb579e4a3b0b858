// What there is to know before a dynamic table is created, as plain data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "catalog/objects.h"
#include "execution/session_state.h"

namespace firn::introspection {

/// A table that someone means to create, as they typed it.
struct Proposal {
  std::string name, query;
};

struct SourceFacts {
  /// The source's qualified name.
  std::string name;
  catalog::RelationKind kind{};
  bool change_tracking = false;
  bool owned = false;
  std::int64_t rows = 0;
  /// For a dynamic table, this is the longest lag that it or a table upstream of it has.
  std::optional<Duration> lag;
  bool has_own_lag = false;
  std::string warehouse;
};

struct Survey {
  /// The proposed table's qualified name.
  std::string name;
  bool exists = false;
  std::vector<SourceFacts> sources;
  /// The lines of EXPLAIN.
  std::vector<std::string> plan;
  /// Why the table cannot be refreshed incrementally. It is empty if the table can.
  std::string obstacle;
  /// The warehouses that the role may use.
  std::vector<std::string> warehouses;
  std::string current_warehouse;
  /// The lines of the query that have `SELECT *`.
  std::vector<int> stars;
  /// The qualified names of the tables that the query names without their database.
  std::vector<std::string> unqualified;
};

/// Examines a proposed table without creating it. Throws what CREATE would, short of running the query.
Survey survey(const execution::SessionState& state, const Proposal& proposal);

}  // namespace firn::introspection
