#include "storage/transaction.h"

#include <algorithm>
#include <span>

namespace firn::storage {
namespace {

std::vector<Record> removals(std::span<const OpenWrite> writes) {
  std::vector<Record> records;
  records.reserve(writes.size());
  for (const OpenWrite& write : writes) records.push_back(removal(to_record(write)));
  return records;
}

}  // namespace

Transaction::Transaction(Store& store, SessionId session)
    : store_(store),
      start_(store.ledger().last_commit()),
      claimant_{store.locks().new_transaction_id(), store.clock().now(), session} {}

Transaction::~Transaction() {
  try {
    rollback();
  } catch (const std::exception&) {
    // The store retries the rollback. If that still fails when the store closes, recovery undoes the writes at the next
    // opening.
    if (!is_rollback_retry_) defer_rollback();
  }
}

// Moves the uncommitted writes to a new transaction that the store keeps trying to roll back. Their stamps stay open
// meanwhile, so nobody sees the rows. The locks are kept too, since another writer would miss the rows that were
// removed.
void Transaction::defer_rollback() noexcept {
  const auto retry = std::make_shared<Transaction>(store_);
  retry->is_rollback_retry_ = true;
  retry->changes_ = std::move(changes_);
  retry->open_writes_ = std::move(open_writes_);
  retry->created_ = std::move(created_);
  store_.locks().transfer(this, retry.get());
  store_.add_pending_rollback([retry] { retry->rollback(); });
}

void Transaction::lock(ObjectId table, LockMode mode, Duration timeout, const Watch& watch) {
  store_.retry_pending_rollbacks();
  Claim request{table, mode, claimant_};
  request.claimant.query_id = watch.query_id;
  store_.locks().acquire(this, std::move(request), timeout, watch.stop);
}

template <class Finish>
auto Transaction::attempt(const Watch& watch, const Body& body, Finish finish) {
  return engine::until_done([&](const engine::Retry& previous) {
    Statement statement(*this, watch, previous);
    try {
      body(statement);
    } catch (const Error& error) {
      if (statement.engine_transaction_) statement.engine_transaction_->reconsider(error);
      throw statement.redaction_.apply(error);
    }
    return std::invoke(finish, this, statement);
  });
}

void Transaction::run(const Watch& watch, const Body& body) {
  bool has_effect = false;
  attempt(watch, body, [&](Transaction* /*this*/, Statement& statement) {
    const Commit& part = statement.commit_;
    has_effect = !part.changes.empty() || !part.deferred.notes.empty() || !part.deferred.actions.empty();
    suspend(statement);
  });
  try {
    store_.save_sequences();
  } catch (const Error&) {
    // Nothing may fail a statement that has taken effect. The numbers it drew are still saved before anyone sees them:
    // by the next query, or by the commit.
    if (!has_effect) throw;
  }
}

std::optional<Instant> Transaction::run_and_commit(const Watch& watch, const Body& body) {
  return attempt(watch, body, &Transaction::publish);
}

void Transaction::commit() {
  run_and_commit({}, [](Statement& /*statement*/) {});
}

void Transaction::suspend(Statement& statement) {
  const Commit& part = statement.commit_;
  if (!part.edits.empty() || !part.records.empty())
    throw internal_error("The catalog was changed inside a transaction.");
  if (part.changes.empty()) {
    deferred_.add(part.deferred);
    return;
  }
  std::vector<OpenWrite> writes;
  std::vector<Record> records;
  for (const auto& [table, change] : part.changes) {
    for (const Stamp stamp : change.stamps)
      records.push_back(to_record(writes.emplace_back(OpenWrite{change.storage, stamp})));
  }
  statement.engine_transaction().suspend(std::move(records));
  deferred_.add(part.deferred);

  statement.stamps_.clear();
  for (const auto& [table, change] : part.changes) absorb(changes_[table], change);
  std::ranges::copy(writes, std::back_inserter(open_writes_));
  std::ranges::copy(statement.created_, std::back_inserter(created_));
}

std::optional<Instant> Transaction::publish(Statement& statement) {
  Commit whole = statement.commit_;
  whole.changes = changes_;
  for (auto& [table, change] : whole.changes) {
    const auto committed = change.replaced ? store_.ledger().version_at(table, Instant::max()) : std::nullopt;
    // Rows that were written before the table was emptied would come back with their stamps.
    if (committed && !statement.commit_.changes.contains(table) &&
        std::ranges::count(open_writes_, committed->state.storage, &OpenWrite::storage) == 0) {
      statement.net_reload(table, *committed, change);
    }
  }
  whole.deferred = deferred_;
  whole.deferred.add(statement.commit_.deferred);
  for (const auto& [table, change] : statement.commit_.changes) absorb(whole.changes[table], change);
  std::optional<Instant> time;
  if (!whole.changes.empty() || !whole.edits.empty() || !whole.records.empty() || !whole.deferred.notes.empty()) {
    for (const StorageId storage : created_) {
      const auto holds_rows = [&](const auto& entry) { return entry.second.storage == storage; };
      if (std::ranges::none_of(whole.changes, holds_rows)) statement.engine_transaction().drop_table(storage);
    }
    whole.records.emplace_back([&](Instant /*time*/, std::vector<Record>& records) {
      std::ranges::move(removals(open_writes_), std::back_inserter(records));
    });
    time = store_.commit(statement.engine_transaction(), whole);
    statement.stamps_.clear();
  }
  end();
  return time;
}

void Transaction::rollback() {
  rollback_to({});
  end();
}

void Transaction::rollback_to(const Savepoint& point) {
  if (open_writes_.size() > point.writes) {
    attempt(
        {}, [](Statement& /*statement*/) {},
        [&](Transaction* /*this*/, Statement& statement) { undo(statement, point); });
    for (const auto& [table, change] : changes_) {
      const auto before = point.changes.find(table);
      const std::size_t kept = before == point.changes.end() ? 0 : before->second.stamps.size();
      for (const Stamp stamp : std::span(change.stamps).subspan(kept)) store_.ledger().abandon_stamp(table, stamp);
    }
  }
  changes_ = point.changes;
  deferred_ = point.deferred;
  open_writes_.resize(point.writes);
  created_.resize(point.created);
}

void Transaction::undo(Statement& statement, const Savepoint& point) {
  const auto writes = std::span(open_writes_).subspan(point.writes);
  std::map<StorageId, std::vector<Stamp>> written;
  for (const OpenWrite& write : writes) written[write.storage].push_back(write.stamp);
  written.erase(StorageId{});
  for (const StorageId storage : std::span(created_).subspan(point.created)) {
    statement.engine_transaction().drop_table(storage);
    written.erase(storage);
  }
  for (const auto& [storage, stamps] : written) statement.engine_transaction().undo(storage, stamps);
  statement.engine_transaction().suspend(removals(writes));
}

void Transaction::end() {
  changes_.clear();
  deferred_ = {};
  open_writes_.clear();
  created_.clear();
  store_.locks().release_all(this);
}

}  // namespace firn::storage
