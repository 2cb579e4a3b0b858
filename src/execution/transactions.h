// How a statement reads and writes: in the open transaction, or in one of its own.
#pragma once

#include "execution/statement_context.h"

namespace firn::execution {

Result execute(const StatementContext& ctx, sql::TransactionControl control);
/// Commits the open transaction, if there is one.
void commit_open(SessionState& state);
/// Rolls back the open transaction, if there is one, without being asked to by the session's own statement.
void abandon_open(SessionState& state);
void lock(const StatementContext& ctx, storage::Transaction& transaction, ObjectId table, storage::LockMode mode);
/// Runs a statement that writes nothing, inside the open transaction if there is one.
void read(const StatementContext& ctx, const storage::Transaction::Body& body);
/// Locks the table that `target` finds, then runs `body` on it, and commits if no transaction is open.
void write(const StatementContext& ctx, storage::LockMode mode,
           const std::function<const catalog::Relation&(const catalog::Catalog&)>& target,
           const std::function<void(storage::Statement&, const catalog::Relation&)>& body);
/// Works like `write`, for several tables.
void write_several(const StatementContext& ctx, storage::LockMode mode,
                   const std::function<std::vector<const catalog::Relation*>(const catalog::Catalog&)>& targets,
                   const storage::Transaction::Body& body);
/// Changes the catalog in a transaction of its own, after locking the tables in `locked` exclusively.
void edit_catalog(const StatementContext& ctx, const std::function<void(catalog::Catalog&)>& edit,
                  const std::vector<ObjectId>& locked = {});
/// Counts the statement as use of the current warehouse.
void use_warehouse(const StatementContext& ctx);

}  // namespace firn::execution
