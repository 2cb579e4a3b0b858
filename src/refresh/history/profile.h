#pragma once

#include <mutex>

#include "delta/explain.h"
#include "engine/engine.h"

namespace firn::refresh {

/// What one write to a refresh stage took.
struct StageProfile {
  std::size_t stage = 0;
  /// The change plan, which keeps the nodes that the measures name.
  plan::PlanRef plan;
  plan::Measures measures;
  engine::RowCounts written;
  std::chrono::nanoseconds time{};
};
using Profile = std::vector<StageProfile>;

/// The profile of a dynamic table's last refresh from a change. It is not stored, and is safe to use from any thread.
class LastProfile {
 public:
  void set(Profile profile);
  /// Returns the lines of EXPLAIN ANALYZE.
  [[nodiscard]] std::vector<std::string> text(std::size_t stages, const delta::InputNames& names) const;

 private:
  mutable std::mutex mutex_;
  Profile profile_;
};

}  // namespace firn::refresh
