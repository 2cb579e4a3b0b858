// Waits for dynamic tables to catch up with their sources.
#pragma once

#include "cli/attachment.h"

namespace firn::cli {

struct Patience {
  /// Without a timeout, the wait has no limit.
  std::optional<Duration> timeout;
  /// The pause between two checks doubles up to this.
  Duration longest_pause = std::chrono::milliseconds(200);
};

/// Waits until the tables reflect all that is committed now, and returns those that still do not when the time is up.
/// Throws as soon as one cannot: its refresh has failed, or none is coming.
std::vector<introspection::TableHealth> await_tables(Attachment& firn, const std::vector<std::string>& tables,
                                                     const Patience& patience);

}  // namespace firn::cli
