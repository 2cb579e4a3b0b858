#pragma once

// The optimizations that can be turned off.

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>

namespace firn {

/// Each of these is a faster way to the same result. Tests run with each on and off.
enum class Optimization : std::uint8_t {
  InMemory,
  Indexes,
  RecentChanges,
  WriteBehind,
  GroupCommit,
  CompileOnce,
  CommitWaves,
  KeyRanges,
  Clustering,
  NarrowIntegers,
  CancelUpdates,
  KeptByStamp,
  KeepWinners,
  Seeks,
  WholeGroups,
  PartialIndexes,
  OrderJoins,
  RebuildForCost,
  AggregateFirst,
  NarrowGroups,
  FoldStatistics,
};

/// The optimizations' names, in the order of the enumerators. Users' scripts know indexes by the name `mirrors`.
inline constexpr auto kOptimizationNames = std::to_array<std::string_view>(
    {"in-memory",       "mirrors",       "recent-changes", "write-behind",    "group-commit",   "compile-once",
     "commit-waves",    "key-ranges",    "clustering",     "narrow-integers", "cancel-updates", "kept-by-stamp",
     "keep-winners",    "seeks",         "whole-groups",   "partial-indexes", "order-joins",    "rebuild-for-cost",
     "aggregate-first", "narrow-groups", "fold-statistics"});

/// The set of optimizations that are enabled. All are on by default.
class Optimizations {
 public:
  [[nodiscard]] bool has(Optimization which) const { return !off_[static_cast<std::size_t>(which)]; }
  void turn_off(Optimization which) { off_.set(static_cast<std::size_t>(which)); }

 private:
  std::bitset<kOptimizationNames.size()> off_;
};

}  // namespace firn
