// Which rows a window call reads, and so which rows a change can affect.
#pragma once

#include "delta/rules/delta.h"

namespace firn::delta {

/// How a running call's value follows from that of an earlier row and its value over the rows since.
enum class Carry : std::uint8_t { Add, AddMoments, Least, Greatest, LastKnown, First };

struct Reach {
  /// A running call reads all the rows up to its own in `order`. Any other reads only those near it.
  std::optional<Carry> carry;
  plan::Ordering order;
  /// For a call that is not running, this is a frame that holds its own row and all that it reads.
  plan::Frame frame;
};

/// Returns nothing if a change to one row may affect the call's value in any other of its partition.
std::optional<Reach> reach_of(const plan::WindowCall& call);

/// Calls of one window that one pass over its rows revises.
struct CallGroup {
  Reach reach;
  std::vector<plan::WindowCall> calls;
  /// These are the calls' columns in the stage.
  plan::Columns results;
};

/// What the rule for a CallGroup works from.
struct WindowChange {
  plan::Columns partition, identity;
  /// The columns that the calls depend on, which include those two lists.
  plan::Columns columns;
  /// The inserted and deleted rows, less those that were updated in other columns alone.
  plan::PlanRef moved;
  plan::Column sign;
  plan::PlanRef stored;
};

struct RevisedCalls {
  /// The stored rows that were read.
  plan::PlanRef read;
  /// The rows whose values may be new, with their identity. All but the inserted ones are among those read.
  plan::PlanRef rows;
  /// For each call, the value in those rows.
  plan::Exprs values;
};

// These are defined in moving_windows.cpp and running_windows.cpp.
RevisedCalls revise_moving(const CallGroup& group, const WindowChange& change);
RevisedCalls revise_running(const CallGroup& group, const WindowChange& change);

}  // namespace firn::delta
