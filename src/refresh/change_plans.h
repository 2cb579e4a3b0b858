#pragma once

#include <map>
#include <mutex>

#include "delta/change.h"

namespace firn::refresh {

/// A dynamic table's change plans: one for each refresh stage and each way in which its inputs have changed. A plan has
/// placeholders for the tables' states, so it is made once and an engine compiles it once. It is safe to call from any
/// thread.
class ChangePlans {
 public:
  /// Does as delta::stage_change for the stage at `position`, which must always be the same stage.
  plan::Changes of(std::size_t position, const delta::RefreshStage& stage, const plan::TableState& stored,
                   const delta::Interval& interval);

 private:
  struct Stage {
    /// There is a scan for each table and stage that the stage reads.
    std::vector<plan::Scan> inputs;
    /// A plan for such a stage has the time in it.
    bool reads_clock = false;
    /// The key says how each input has changed, and about how large it is.
    std::map<std::string, plan::Changes> plans;
  };

  std::mutex mutex_;
  std::map<std::size_t, Stage> stages_;
};

/// Returns a scan of each table and stage that a refresh stage reads.
std::vector<plan::Scan> inputs_of(const delta::RefreshStage& stage);

}  // namespace firn::refresh
