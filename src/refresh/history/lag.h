#pragma once

#include <deque>

#include "refresh/history/records.h"

// Measures a table's actual lag from its refresh history.
namespace firn::refresh {

/// Summarizes a table's actual lag from `since` to `now`. The lag drops when a refresh commits, and grows with the
/// clock until the next does. Returns nothing if the table had no data in that time.
std::optional<LagFigures> measure_lag(const std::deque<RefreshSeries>& history, Instant since, Instant now);

}  // namespace firn::refresh
