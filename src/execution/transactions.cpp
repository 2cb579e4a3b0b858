#include <set>

#include "execution/statement_context.h"
#include "execution/stored_expressions.h"

namespace firn::session {
namespace {

void begin(State& state) {
  if (!state.transaction) state.transaction = std::make_shared<storage::Transaction>(state.instance.store());
}

}  // namespace

Result execute(const Run& run, sql::TransactionControl control) {
  State& state = run.state;
  if (control == sql::TransactionControl::Begin) {
    begin(state);
  } else if (control == sql::TransactionControl::Commit) {
    commit_open(state);
  } else if (const auto open = std::move(state.transaction)) {
    open->rollback();
  }
  return status();
}

void commit_open(State& state) {
  if (const auto open = std::move(state.transaction)) open->commit();
}

void lock(const Run& run, storage::Transaction& transaction, ObjectId table, storage::LockMode mode) {
  transaction.lock(table, mode, std::chrono::seconds(run.state.parameters.lock_timeout_seconds), run.watch);
}

void read(const Run& run, const storage::Transaction::Body& body) {
  if (run.state.transaction) {
    run.state.transaction->run(run.watch, body);
  } else {
    storage::Transaction(run.store()).run(run.watch, body);
  }
}

void write(const Run& run, storage::LockMode mode,
           const std::function<const catalog::Relation&(const catalog::Catalog&)>& target,
           const std::function<void(storage::Statement&, const catalog::Relation&)>& body) {
  write_several(
      run, mode, [&](const catalog::Catalog& catalog) { return std::vector{&target(catalog)}; },
      [&](storage::Statement& statement) { body(statement, target(statement.catalog())); });
}

void write_several(const Run& run, storage::LockMode mode,
                   const std::function<std::vector<const catalog::Relation*>(const catalog::Catalog&)>& targets,
                   const storage::Transaction::Body& body) {
  const auto ids_in = [&](const catalog::Catalog& catalog) {
    std::set<ObjectId> ids;
    for (const catalog::Relation* table : targets(catalog)) ids.insert(table->id);
    return ids;
  };
  State& state = run.state;
  // While the lock was awaited, the name may have passed to another table. Then that one is locked in turn.
  for (bool done = false; !done;) {
    const std::set<ObjectId> locked = ids_in(*run.store().catalog());
    use_warehouse(run);
    if (!state.parameters.autocommit) begin(state);
    const auto attempt = [&](storage::Statement& statement) {
      done = ids_in(statement.catalog()) == locked;
      if (done) body(statement);
    };
    if (state.transaction) {
      for (const ObjectId table : locked) lock(run, *state.transaction, table, mode);
      state.transaction->run(run.watch, attempt);
    } else {
      storage::Transaction own(run.store());
      for (const ObjectId table : locked) lock(run, own, table, mode);
      own.run_and_commit(run.watch, attempt);
    }
  }
}

void edit_catalog(const Run& run, const std::function<void(catalog::Catalog&)>& edit,
                  const std::vector<ObjectId>& locked) {
  storage::Transaction transaction(run.store());
  for (const ObjectId table : locked) lock(run, transaction, table, storage::LockMode::Exclusive);
  transaction.run_and_commit(run.watch, [&](storage::Statement& statement) {
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      const catalog::CatalogRef before = run.store().catalog();
      edit(catalog);
      follow_renames(*before, catalog);
      catalog.inherit_retention();
    });
  });
}

}  // namespace firn::session
