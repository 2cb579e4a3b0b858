#include "execution/transactions.h"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "execution/activity.h"
#include "execution/stored_expressions.h"

namespace firn::execution {
namespace {

/// Takes the session's own transaction, if it has one, and returns the session to that of the procedure's caller.
std::shared_ptr<storage::Transaction> take_own_transaction(SessionState& state) {
  if (state.transaction && state.transaction == state.callers_transaction) {
    throw Error(errc::kScopedTransaction,
                "Modifying a transaction that has started at a different scope is not allowed. A procedure or block "
                "cannot end its caller's transaction, as COMMIT, ROLLBACK and DDL do.");
  }
  return std::exchange(state.transaction, state.callers_transaction);
}

Error aborted_error(storage::TransactionId transaction, std::string_view advice) {
  return {errc::kAbortedTransaction,
          fmt::format("Transaction {} was aborted from another session, and rolled back.{}", raw(transaction), advice)};
}

/// Otherwise the rest of an aborted transaction's statements would commit, each by itself.
void require_no_aborted_transaction(const SessionState& state) {
  if (state.aborted_transaction) throw aborted_error(*state.aborted_transaction, " Run ROLLBACK to go on.");
}

/// A procedure or block cannot end its caller's transaction, even an aborted one.
std::optional<storage::TransactionId> take_aborted_transaction(SessionState& state) {
  if (state.depth > 0) require_no_aborted_transaction(state);
  return std::exchange(state.aborted_transaction, std::nullopt);
}

/// Returns false if another session has asked to abort the transaction.
bool note_end(const SessionState& state, const storage::Transaction& transaction) {
  const SessionActivityRef session = state.services.activity.find(state.id);
  return !session || session->note_end(transaction.claimant().transaction);
}

void begin(const StatementContext& ctx) {
  SessionState& state = ctx.state;
  require_no_aborted_transaction(state);
  if (state.transaction != state.callers_transaction) return;
  state.transaction = std::make_shared<storage::Transaction>(ctx.store(), state.id);
  if (const SessionActivityRef session = state.services.activity.find(state.id))
    session->note_begin(state.transaction, ctx.watch.query_id);
}

}  // namespace

Result execute(const StatementContext& ctx, sql::TransactionControl control) {
  SessionState& state = ctx.state;
  if (control == sql::TransactionControl::Begin) {
    begin(ctx);
  } else if (control == sql::TransactionControl::Commit) {
    commit_open(state);
  } else {
    take_aborted_transaction(state);
    if (const auto open = take_own_transaction(state)) open->rollback();
  }
  return status();
}

void commit_open(SessionState& state) {
  if (const auto aborted = take_aborted_transaction(state)) throw aborted_error(*aborted, "");
  const auto open = take_own_transaction(state);
  if (!open) return;
  if (!note_end(state, *open)) throw aborted_error(open->claimant().transaction, "");
  open->commit();
}

void abandon_open(SessionState& state) {
  const auto open = std::exchange(state.transaction, nullptr);
  if (open && !note_end(state, *open)) state.aborted_transaction = open->claimant().transaction;
}

void lock(const StatementContext& ctx, storage::Transaction& transaction, ObjectId table, storage::LockMode mode) {
  // The caller's transaction cannot end while a procedure's own waits, perhaps for one of its locks.
  constexpr int kLongestNestedWait = 10;
  const SessionState& state = ctx.state;
  const bool is_nested = state.callers_transaction && state.callers_transaction.get() != &transaction;
  const int seconds = state.parameters.lock_timeout_seconds;
  transaction.lock(table, mode, std::chrono::seconds(is_nested ? std::min(seconds, kLongestNestedWait) : seconds),
                   ctx.watch);
}

void read(const StatementContext& ctx, const storage::Transaction::Body& body) {
  if (ctx.state.transaction) {
    ctx.state.transaction->run(ctx.watch, body);
  } else {
    storage::Transaction(ctx.store()).run(ctx.watch, body);
  }
}

void write(const StatementContext& ctx, storage::LockMode mode,
           const std::function<const catalog::Relation&(const catalog::Catalog&)>& target,
           const std::function<void(storage::Statement&, const catalog::Relation&)>& body) {
  write_several(
      ctx, mode, [&](const catalog::Catalog& catalog) { return std::vector{&target(catalog)}; },
      [&](storage::Statement& statement) { body(statement, target(statement.catalog())); });
}

void write_several(const StatementContext& ctx, storage::LockMode mode,
                   const std::function<std::vector<const catalog::Relation*>(const catalog::Catalog&)>& targets,
                   const storage::Transaction::Body& body) {
  const auto ids_in = [&](const catalog::Catalog& catalog) {
    std::set<ObjectId> ids;
    for (const catalog::Relation* table : targets(catalog)) ids.insert(table->id);
    return ids;
  };
  SessionState& state = ctx.state;
  require_no_aborted_transaction(state);
  // A name may pass to another table while the lock is awaited. The loop then locks that table and tries again.
  for (bool done = false; !done;) {
    const std::set<ObjectId> locked = ids_in(*ctx.store().catalog());
    use_warehouse(ctx);
    if (!state.parameters.autocommit && !state.transaction) begin(ctx);
    const auto attempt = [&](storage::Statement& statement) {
      done = ids_in(statement.catalog()) == locked;
      if (done) body(statement);
    };
    if (state.transaction) {
      for (const ObjectId table : locked) lock(ctx, *state.transaction, table, mode);
      state.transaction->run(ctx.watch, attempt);
    } else {
      storage::Transaction own(ctx.store(), state.id);
      for (const ObjectId table : locked) lock(ctx, own, table, mode);
      own.run_and_commit(ctx.watch, attempt);
    }
  }
}

void edit_catalog(const StatementContext& ctx, const std::function<void(catalog::Catalog&)>& edit,
                  const std::vector<ObjectId>& locked) {
  storage::Transaction transaction(ctx.store(), ctx.state.id);
  for (const ObjectId table : locked) lock(ctx, transaction, table, storage::LockMode::Exclusive);
  transaction.run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      const catalog::CatalogRef before = ctx.store().catalog();
      edit(catalog);
      follow_renames(*before, catalog);
      catalog.inherit_retention();
    });
  });
}

void use_warehouse(const StatementContext& ctx) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  if (const auto* warehouse = catalog->find_warehouse(ctx.state.context.warehouse)) {
    ctx.dynamic_tables().credits().require(*warehouse);
    // A statement needs no warehouse, so one that cannot be woken stops it only under --strict.
    const bool usable = warehouse->auto_resume || ctx.dynamic_tables().warehouse_state(*warehouse).started;
    if (usable || ctx.strict()) ctx.dynamic_tables().use_warehouse(*warehouse);
  } else if (ctx.strict()) {
    throw Error(errc::kNoWarehouse,
                "No active warehouse selected in the current session.  Select an active warehouse with the 'use "
                "warehouse' command.");
  }
}

}  // namespace firn::execution
