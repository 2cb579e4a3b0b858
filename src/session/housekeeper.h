#pragma once

#include <thread>

#include "execution/services.h"
#include "introspection/logs/usage_logs.h"
#include "session/publisher.h"

namespace firn::session {

/// Stores the histories and logs that gather in memory, and frees the space of old row versions. It does so on a thread
/// of its own every few seconds, and sooner after many rows have been removed.
class Housekeeper {
 public:
  Housekeeper(const execution::Services& services, introspection::UsageLogs& logs, const Publisher* publisher);

  /// Stores everything that is so far only in memory. Throws if the store cannot commit.
  void flush();
  /// Flushes, and frees space. A failure is ignored, because the next call does the same work again.
  void tidy();
  /// Ends the thread.
  void stop() { thread_ = {}; }

 private:
  void free_space();
  void refresh_directories();
  void keep_tidy(const std::stop_token& stop);

  const execution::Services& services_;
  introspection::UsageLogs& logs_;
  /// This may be null.
  const Publisher* publisher_;
  std::jthread thread_;
};

}  // namespace firn::session
