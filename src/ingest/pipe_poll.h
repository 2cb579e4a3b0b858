// One look by a pipe at its stage, and the loads that follow from it.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "execution/session_state.h"
#include "ingest/error_table.h"
#include "ingest/pipe_definition.h"
#include "ingest/stage_files.h"
#include "storage/loads.h"

namespace firn::ingest {

/// The load histories of the tables that pipes fill, by address. It reads a history again only after something other
/// than a pipe has changed it. Safe to call from any thread.
class LoadIndex {
 public:
  struct Entry {
    storage::PipeFile file;
    bool by_pipe = false;
  };

  /// Returns, for each address, the last load that added rows of that file to the table.
  std::vector<std::optional<Entry>> find(storage::Statement& statement, ObjectId table,
                                         const std::vector<std::string>& addresses);
  /// Records the loads in the table's history, which the statement's transaction must have locked.
  void record(storage::Statement& statement, ObjectId table, std::vector<storage::Load> loads);
  void forget_dropped(const catalog::Catalog& catalog);

 private:
  struct History {
    std::optional<std::string> version;
    std::unordered_map<std::string, Entry> entries;

    void add(const storage::Load& load);
  };

  std::mutex mutex_;
  std::map<ObjectId, History> tables_;
};

/// What a pipe keeps in memory between polls.
struct PipeMemory {
  struct Waiting {
    std::string name, stamp;
    Instant since;
    int failures = 0;
  };

  /// A copy of what is stored. It is read when it is first needed.
  std::optional<storage::PipeFiles> files;
  /// The files that are yet to be dealt with, by address.
  std::map<std::string, Waiting> waiting;
  /// When the pipe next looks for files to forget.
  Instant next_expiry;
  /// Where the pipe last found its stage.
  std::string location;
};

/// What one transaction of a pipe has committed.
struct PipeProgress {
  std::int64_t rows = 0, rejected = 0;
  std::optional<std::string> last_file;
  /// Whether the last file was rejected whole. It is empty if no file was read.
  std::optional<bool> ends_in_rejection;
  /// A sentence for each file that was not loaded whole. These are for the log, and quote no data.
  std::vector<std::string> faults;
};

/// It acts as the pipe's owner. Only one at a time may use a pipe's memory, and it must not outlive its arguments.
class PipePoll {
 public:
  /// Throws if the pipe's definition no longer holds, as when its table has been dropped.
  PipePoll(const execution::Services& services, const catalog::Catalog& catalog, const catalog::Pipe& pipe,
           PipeMemory& memory, LoadIndex& index, const Watch& watch);

  [[nodiscard]] ObjectId table() const { return table_; }
  /// Lists the stage, and finds the files that wait.
  void look();
  /// Loads some of those that are ready, in one transaction. Returns nothing if none is left.
  std::optional<PipeProgress> load_next();
  /// Queues the files for ALTER PIPE ... REFRESH, and returns their names below the pipe's location.
  std::vector<std::string> queue(const std::string& prefix, std::optional<Instant> modified_after);

 private:
  class Batch;
  using Changes = std::vector<std::pair<std::string, std::optional<storage::PipeFile>>>;

  [[nodiscard]] std::string address_of(const files::FileInfo& file) const { return stage_.address_of(file.name); }
  [[nodiscard]] const storage::PipeFile* known(const std::string& address) const;
  [[nodiscard]] std::vector<files::FileInfo> listed_files() const;
  /// Forgets the files that the stage has lacked for too long, in the table's history too.
  void expire(const std::vector<files::FileInfo>& listed);
  /// Stores changes to the pipe's files with the statement, and applies them to the memory if that commits.
  void store(storage::Statement& statement, Changes changes);

  const catalog::Pipe& pipe_;
  PipeMemory& memory_;
  LoadIndex& index_;
  const Watch& watch_;
  execution::SessionState state_;
  PipeCopy definition_;
  ObjectId table_;
  StageFiles stage_;
  std::vector<std::string> name_;
  /// The files that can be read now. The next to be loaded is last.
  std::vector<files::FileInfo> ready_;
};

}  // namespace firn::ingest
