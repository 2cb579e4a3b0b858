#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <stop_token>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"

namespace firn::storage {

enum class LockMode : std::uint8_t {
  Append,     ///< INSERT takes this mode, which waits only for Exclusive.
  Modify,     ///< UPDATE, DELETE and MERGE take this mode. They run one at a time, beside any inserts.
  Exclusive,  ///< TRUNCATE, INSERT OVERWRITE and DDL take this mode.
};

/// Table locks. The engine cannot see that two open transactions change one row, so they are kept apart here.
class Locks {
 public:
  using Owner = const void*;

  /// Waits until the lock is granted. Throws on timeout or cancellation, and at once if waiting would deadlock.
  void acquire(Owner owner, ObjectId table, LockMode mode, Duration timeout, const std::stop_token& stop);
  void release_all(Owner owner);
  void transfer(Owner owner, Owner new_owner);

 private:
  struct Request {
    ObjectId table;
    LockMode mode;
  };
  [[nodiscard]] std::vector<Owner> blockers(Owner owner, const Request& request) const;
  [[nodiscard]] bool would_deadlock(Owner owner, const Request& request) const;

  std::mutex mutex_;
  std::condition_variable_any released_;
  std::map<ObjectId, std::map<Owner, LockMode>> held_;
  std::map<Owner, Request> waiting_;
};

}  // namespace firn::storage
