#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/watch.h"
#include "catalog/catalog.h"
#include "storage/locks.h"
#include "storage/records.h"
#include "storage/statement.h"

namespace firn::storage {

/// A Transaction is a group of statements that commit together, at the READ COMMITTED level. One thread uses it at a
/// time. It rolls back if it is destroyed while open.
class Transaction {
 public:
  using Body = std::function<void(Statement&)>;

  /// The session is the one that SHOW LOCKS names.
  explicit Transaction(Store& store, SessionId session = {});
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  /// Locks the table until the transaction ends. Take it before the statement that needs it, so that the statement sees
  /// what the last holder committed. Throws if waiting would deadlock, lasts `timeout`, or is cancelled.
  void lock(ObjectId table, LockMode mode, Duration timeout, const Watch& watch);

  /// Runs one statement and leaves the transaction open. If `body` throws, that statement alone is undone.
  /// The engine may ask for another attempt, so `body` must be safe to repeat after a write throws.
  void run(const Watch& watch, const Body& body);
  /// Runs a last statement and commits, in one durable step. Only such a statement may change the catalog.
  /// Returns the commit time, if it wrote anything.
  std::optional<Instant> run_and_commit(const Watch& watch, const Body& body);

  /// Returns the time of the last commit before the transaction began.
  [[nodiscard]] Instant start() const { return start_; }
  [[nodiscard]] const Claimant& claimant() const { return claimant_; }
  void commit();
  void rollback();

  /// What the transaction had written at some point between its statements.
  struct Savepoint {
    PendingChanges changes;
    Deferred deferred;
    std::size_t writes = 0, created = 0;
  };
  [[nodiscard]] Savepoint savepoint() const { return {changes_, deferred_, open_writes_.size(), created_.size()}; }
  /// Undoes the statements since the savepoint, and keeps their locks. If it throws, it has undone none of them.
  void rollback_to(const Savepoint& point);

 private:
  friend class Statement;

  template <class Finish>
  auto attempt(const Watch& watch, const Body& body, Finish finish);
  void suspend(Statement& statement);
  std::optional<Instant> publish(Statement& statement);
  void undo(Statement& statement, const Savepoint& point);
  void end();
  void defer_rollback() noexcept;

  Store& store_;
  Instant start_;
  Claimant claimant_;
  PendingChanges changes_;
  Deferred deferred_;
  std::vector<OpenWrite> open_writes_;
  std::vector<StorageId> created_;
  /// Whether this transaction exists only to retry the rollback of another.
  bool is_rollback_retry_ = false;
};

}  // namespace firn::storage
