#pragma once

#include <functional>
#include <stop_token>
#include <string>

namespace firn {

/// A Watch lets the caller of a long operation cancel it and follow its progress.
struct Watch {
  std::stop_token stop;
  /// Receives the finished share, 0 to 1, of the running step. It may be empty, and may be called from any thread.
  std::function<void(double)> progress;
  /// The query id of the operation, or empty if it has none.
  std::string query_id;
};

}  // namespace firn
