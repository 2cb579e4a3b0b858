#pragma once

#include <optional>
#include <vector>

#include "base/clock.h"

// When to refresh what: pure functions of the graph, the last refreshes and the clock.
namespace firn::refresh {

struct Schedulable {
  /// This is empty for DOWNSTREAM.
  std::optional<Duration> target_lag;
  bool suspended = false;
  /// The positions of the upstream tables, which come earlier in the list.
  std::vector<std::size_t> upstream;
  /// The data timestamp of the table's last refresh, whatever its outcome. Before the first, it is the time of
  /// creation.
  Instant last_attempt;
  /// How long the table's recent refreshes took, from data timestamp to commit.
  Duration latency{};
  bool busy = false;
  /// Whether a commit has changed an input, and the table is to show that without waiting for a tick.
  bool has_new_input = false;
  /// Whether the table has failed and is not to be tried yet. It and the tables downstream let their ticks pass.
  bool backs_off = false;
  /// How long the last refresh took, where `latency` is the worst of several.
  Duration last_latency{};
};

struct Decision {
  /// The tables to refresh now. Everything upstream of them goes along, at the same timestamp.
  std::vector<std::size_t> due;
  /// The tick that they fell due at, if it is recent enough to be their data timestamp.
  std::optional<Instant> tick;
  /// When a table may next fall due.
  std::optional<Instant> next;
  /// Whether a table is due but still refreshing, so that it should be looked at again when it is done.
  bool passed_over = false;
};

/// Returns the longest period that leaves room for the refresh. Each period divides the next longer one, and ticks
/// are their multiples, so each tick of a slower table is also one of every faster table's.
Duration period_for(Duration target_lag, Duration latency);

/// Whether a table with this lag, its own or its consumers', backs off after failures and is never suspended for them.
bool recovers_unaided(std::optional<Duration> target_lag);
/// Returns how long such a table waits after some failures in a row. `has_changed` says that its inputs or the catalog
/// have changed since the last.
Duration back_off_for(Duration target_lag, int failures, bool has_changed);

/// Decides which tables to refresh now. `tables` must have upstream tables first.
Decision decide(const std::vector<Schedulable>& tables, Instant now);

}  // namespace firn::refresh
