// Whether to refresh from the change or to rebuild. Pure functions of sizes and of the table's past timings.
#pragma once

#include <optional>
#include <string>

#include "delta/stage.h"
#include "refresh/history/records.h"

namespace firn::refresh {

/// The size of a change, summed over all of a table's inputs.
struct ChangeSize {
  /// The rows added and removed. An update is one of each.
  std::int64_t changed = 0;
  /// The rows that the inputs have now.
  std::int64_t rows = 0;
};

/// Returns the reason to rebuild, if that would save noticeable time. A consumer makes a rebuild dearer, since it needs
/// the net change.
std::optional<std::string> reason_to_prefer_rebuild(const Costs& costs, const delta::Stages& stages, ChangeSize size,
                                                    bool has_consumers);

/// A build from nothing has a new plan or new inputs, so it forgets the other timings.
Costs after_build(ChangeSize size, Duration time);
Costs after_rebuild(Costs costs, ChangeSize size, Duration time);
Costs after_refresh(Costs costs, ChangeSize size, Duration time);

}  // namespace firn::refresh
