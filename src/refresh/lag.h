#pragma once

#include <deque>

#include "refresh/records.h"

namespace firn::refresh {

/// Sums up a table's actual lag from `since` to `now`. The lag drops when a refresh commits, and grows with the clock
/// until the next does. Empty if the table had no data in that time.
std::optional<LagFigures> measure_lag(const std::deque<RefreshSeries>& runs, Instant since, Instant now);

}  // namespace firn::refresh
