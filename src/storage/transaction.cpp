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

Transaction::Transaction(Store& store) : store_(store), start_(store.ledger().last_commit()) {}

Transaction::~Transaction() {
  try {
    rollback();
  } catch (const std::exception&) {
    // If its heir cannot either by the time that the store closes, the next opening does.
    if (!is_heir_) leave_to_heir();
  }
}

// Its stamps stay open meanwhile, so nobody sees its rows. Its locks stay too: another writer would find the rows that
// it removed missing.
void Transaction::leave_to_heir() noexcept {
  const auto heir = std::make_shared<Transaction>(store_);
  heir->is_heir_ = true;
  heir->changes_ = std::move(changes_);
  heir->open_writes_ = std::move(open_writes_);
  heir->created_ = std::move(created_);
  store_.locks().hand_over(this, heir.get());
  store_.owe([heir] { heir->rollback(); });
}

void Transaction::lock(ObjectId table, LockMode mode, Duration timeout, const Watch& watch) {
  store_.settle_debts();
  store_.locks().acquire(this, table, mode, timeout, watch.stop);
}

template <class Finish>
auto Transaction::attempt(const Watch& watch, const Body& body, Finish finish) {
  return engine::until_done([&](const engine::Retry& previous) {
    Statement statement(*this, watch, previous);
    try {
      body(statement);
    } catch (const Error& error) {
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
  statement.work().commit(records);
  deferred_.add(part.deferred);

  statement.stamps_.clear();
  for (const auto& [table, change] : part.changes) absorb(changes_[table], change);
  std::ranges::copy(writes, std::back_inserter(open_writes_));
  std::ranges::copy(statement.created_, std::back_inserter(created_));
}

std::optional<Instant> Transaction::publish(Statement& statement) {
  Commit whole = statement.commit_;
  whole.changes = changes_;
  whole.deferred = deferred_;
  whole.deferred.add(statement.commit_.deferred);
  for (const auto& [table, change] : statement.commit_.changes) absorb(whole.changes[table], change);
  std::optional<Instant> time;
  if (!whole.changes.empty() || !whole.edits.empty() || !whole.records.empty() || !whole.deferred.notes.empty()) {
    for (const StorageId storage : created_) {
      const auto holds_rows = [&](const auto& entry) { return entry.second.storage == storage; };
      if (std::ranges::none_of(whole.changes, holds_rows)) statement.work().drop_table(storage);
    }
    whole.records.emplace_back([&](Instant /*time*/, std::vector<Record>& records) {
      std::ranges::move(removals(open_writes_), std::back_inserter(records));
    });
    time = store_.commit(statement.work(), whole);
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
    statement.work().drop_table(storage);
    written.erase(storage);
  }
  for (const auto& [storage, stamps] : written) statement.work().undo(storage, stamps);
  statement.work().commit(removals(writes));
}

void Transaction::end() {
  changes_.clear();
  deferred_ = {};
  open_writes_.clear();
  created_.clear();
  store_.locks().release_all(this);
}

}  // namespace firn::storage
