#pragma once

#include "base/watch.h"
#include "refresh/history/history.h"
#include "storage/store.h"

// Checks that a dynamic table equals its query.
namespace firn::refresh {

class Journal;
struct Node;

struct Verification {
  enum class Outcome : std::uint8_t { Equal, Different, Unchecked };
  Outcome outcome{};
  std::optional<Instant> data_timestamp;
  std::int64_t rows = 0;
  std::int64_t missing = 0;  ///< Rows of the query that the table lacks.
  std::int64_t extra = 0;    ///< Rows of the table that the query does not give.
  std::string reason;        ///< Why it could not be checked.
};

/// Returns `EQUAL`, `DIFFERENT` or `UNCHECKED`.
const char* name_of(Verification::Outcome outcome);

/// Compares a table with its query at its data timestamp. It runs the query as written, and none of the rules.
Verification verify(storage::Store& store, const Journal& journal, const Node& node, const Watch& watch);

}  // namespace firn::refresh
