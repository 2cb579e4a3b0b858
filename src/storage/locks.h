#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"

namespace firn::storage {

enum class TransactionId : std::int64_t {};

enum class LockMode : std::uint8_t {
  Append,     ///< INSERT takes this mode, which waits only for Exclusive.
  Modify,     ///< UPDATE, DELETE and MERGE take this mode. They run one at a time, beside any inserts.
  Exclusive,  ///< TRUNCATE, INSERT OVERWRITE and DDL take this mode.
};

/// Who asks for a lock. The session is zero for background work, such as a refresh.
struct Claimant {
  TransactionId transaction{};
  Instant started;
  SessionId session{};
  std::string query_id;
};

/// A lock that is held or awaited.
struct Claim {
  ObjectId table{};
  LockMode mode{};
  Claimant claimant;
  /// This is empty while the claimant waits.
  std::optional<Instant> acquired;
  /// A holder that the claimant waits for.
  std::optional<Claimant> blocker;
};

/// Table locks. The engine cannot see that two open transactions change one row, so they are kept apart here.
class Locks {
 public:
  using Owner = const void*;

  explicit Locks(const Clock& clock) : clock_(clock) {}

  TransactionId new_transaction_id() { return TransactionId{++last_transaction_}; }

  /// Waits until the lock is granted. Throws on timeout or cancellation, and at once if waiting would deadlock.
  void acquire(Owner owner, Claim request, Duration timeout, const std::stop_token& stop);
  void release_all(Owner owner);
  void transfer(Owner owner, Owner new_owner);
  [[nodiscard]] std::vector<Claim> claims() const;

 private:
  [[nodiscard]] std::vector<Owner> blockers(Owner owner, const Claim& request) const;
  [[nodiscard]] bool would_deadlock(Owner owner, const Claim& request) const;

  const Clock& clock_;
  /// Ids start from the real time in microseconds, so that one from before a restart names no new transaction.
  std::atomic<std::int64_t> last_transaction_{SystemClock().now().time_since_epoch().count()};
  mutable std::mutex mutex_;
  std::condition_variable_any released_;
  std::map<ObjectId, std::map<Owner, Claim>> held_;
  std::map<Owner, Claim> waiting_;
};

}  // namespace firn::storage
