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
  std::string name;  ///< Qualified.
  catalog::RelationKind kind{};
  bool change_tracking = false;
  bool owned = false;
  std::int64_t rows = 0;
  /// For a dynamic table: the longest lag that it or one above it has.
  std::optional<Duration> lag;
  bool has_own_lag = false;
  std::string warehouse;
};

struct Survey {
  std::string name;  ///< Qualified.
  bool exists = false;
  std::vector<SourceFacts> sources;
  /// The lines of EXPLAIN.
  std::vector<std::string> plan;
  /// Why it cannot be refreshed incrementally; empty if it can.
  std::string obstacle;
  /// Those that the role may use, and the session's.
  std::vector<std::string> warehouses;
  std::string current_warehouse;
  /// The lines of the query that have `SELECT *`.
  std::vector<int> stars;
  /// The qualified names of the tables that it names without their database.
  std::vector<std::string> unqualified;
};

/// Creates nothing. Throws what CREATE would, short of running the query.
Survey survey(const execution::SessionState& state, const Proposal& proposal);

}  // namespace firn::introspection
