// COPY INTO a table. It first loads each file as if it were flawless, which is the fast way. Only if that fails are the
// files examined record by record, and then the statement reports the fault, or starts again without the bad records.
#pragma once

#include <span>
#include <vector>

#include "execution/statement_context.h"
#include "ingest/file_load.h"
#include "storage/loads.h"

namespace firn::ingest {

execution::Result execute(const execution::StatementContext& ctx, const sql::CopyIntoTable& copy);

/// How the load of one file went.
struct LoadedFile {
  files::FileInfo file;
  storage::Load load;
  /// The first of the file's bad records, of which `load` has the count.
  std::span<const Rejection> rejections;
};

/// The caller's part in `load_batch`. The last two functions are called again for each attempt.
class FileBatch {
 public:
  virtual ~FileBatch() = default;

  /// Takes the locks, the table's among them.
  virtual void lock(storage::Transaction& transaction, const catalog::Relation& table) = 0;
  virtual std::vector<files::FileInfo> choose_files(storage::Statement& statement, const catalog::Relation& table) = 0;
  /// Records the loads, in the statement that has added their rows.
  virtual void record(storage::Statement& statement, const catalog::Relation& table,
                      std::vector<LoadedFile> loaded) = 0;
};

/// Runs a COPY as a pipe does: on the files that the caller chooses, in a transaction of its own, and without letting a
/// bad file stop the others.
void load_batch(const execution::StatementContext& ctx, const sql::CopyIntoTable& copy, FileBatch& batch);

}  // namespace firn::ingest
