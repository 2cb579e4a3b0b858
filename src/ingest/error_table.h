// Error tables. A pipe or a source keeps the records and files that it has rejected in a hidden table, which users
// reach as ERROR_TABLE(name).
#pragma once

#include <optional>
#include <span>
#include <string>

#include "storage/transaction.h"
#include "types/json.h"

namespace firn::ingest {

/// A row of an error table. Its texts need not be valid UTF-8.
struct Rejected {
  ErrorCode code;
  std::string reason;
  /// The members of ERROR_METADATA, which say where the record came from. Their values are JSON.
  json::Members origin;
  /// The record as it arrived. It is empty if there is none to show, as for a file that cannot be read.
  std::optional<std::string> data;
};

/// Adds an empty error table, in the statement that adds its host. Call it after the `edit_catalog` that does so.
void create_error_table(storage::Store& store, storage::Statement& statement, const catalog::Object& host);
/// Keeps TRUNCATE away until the transaction ends. Call it before a statement that may call `record_rejected`.
void lock_error_table(storage::Store& store, storage::Transaction& transaction, const catalog::Object& host,
                      const Watch& watch);
/// Appends the rows in the statement's transaction. Throws if the host has been dropped.
void record_rejected(storage::Statement& statement, const catalog::Object& host, std::span<const Rejected> rows);

}  // namespace firn::ingest
