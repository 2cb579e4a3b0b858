#pragma once

// The store, which opens a data directory, commits to it and cleans it up.

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>

#include "base/clock.h"
#include "catalog/catalog.h"
#include "engine/engine.h"
#include "storage/commit_queue.h"
#include "storage/commit_times.h"
#include "storage/directory.h"
#include "storage/ledger.h"
#include "storage/locks.h"
#include "storage/secret_key.h"
#include "storage/sequences.h"
#include "storage/stage_folders.h"
#include "storage/table_sizes.h"

namespace firn::storage {

struct StoreOptions {
  /// The data directory, which is created on first use. If it is empty, nothing is persisted.
  std::filesystem::path directory;
  std::shared_ptr<Clock> clock;
  /// The only files outside the directory that a plan may read.
  std::vector<std::filesystem::path> readable_files;
  /// Zero leaves the limit to the engine.
  std::int64_t memory_limit_bytes = 0;
  /// Folders outside the directory that stand for cloud storage.
  std::vector<std::filesystem::path> mapped_folders;
  Optimizations optimizations;
  /// The engine to use, in the form of EngineOptions::address.
  std::string engine;
};

using CatalogEdit = std::function<void(catalog::Catalog&)>;
/// A RecordSource is given the commit's time, and adds records to the commit.
using RecordSource = std::function<void(Instant, std::vector<engine::Record>&)>;

/// The records to store and the actions to run when a statement's transaction commits.
struct Deferred {
  std::vector<engine::Record> notes;
  std::vector<std::function<void()>> actions;

  void add(const Deferred& later);
};

/// All that one commit publishes.
struct Commit {
  PendingChanges changes;
  std::vector<CatalogEdit> edits;
  std::vector<RecordSource> records;
  Deferred deferred;
  /// Whether the commit may be published before its sync. Whoever shows anything of it calls Engine::sync first.
  bool leaves_sync = false;
};

/// A Store is an open data directory: the catalog and every table's versions. It is safe to call from any thread.
class Store {
 public:
  /// Opens and recovers the directory; a new one has an empty catalog.
  /// Throws, leaving it untouched, if it is in use, is not Firn's, or has a newer format.
  explicit Store(StoreOptions options);

  /// Returns whether nothing was ever committed.
  [[nodiscard]] bool is_new() const;
  [[nodiscard]] catalog::CatalogRef catalog() const;
  /// Returns the clock's time, or the last commit's if that is later.
  [[nodiscard]] Instant now() const;
  /// Returns the present, or an instant just before a commit that is under way. Every commit timed up to the result is
  /// published.
  [[nodiscard]] Instant settled_now() const;
  /// Throws if moving a manual clock to `target` would age the data of a directory that has run on the real clock.
  void check_clock_move(Instant target) const;
  ObjectId new_object_id();
  /// Returns how many rows a table has committed.
  [[nodiscard]] std::int64_t rows_of(ObjectId table) const;

  /// Chooses a data timestamp and returns the store as of then. It includes every commit up to that time, and no later
  /// commit can be timed so early. The timestamp is `preferred`, a recent instant, if the catalog has not changed
  /// since; otherwise it is a new one.
  ReadPoint take_timestamp(std::optional<Instant> preferred = std::nullopt);
  /// Returns a read point at the last commit.
  ReadPoint read_point();
  /// Gives the commit its time, makes it durable together with `engine_transaction`, and publishes it. Commits that
  /// wait at the same time share a sync.
  Instant commit(engine::Transaction& engine_transaction, const Commit& commit);
  /// Stores records that belong to no commit. It takes no commit time, and so does not move a manual clock.
  void write_records(const RecordSource& source);
  /// Queues records to be stored by the next commit or `write_records` that succeeds, ahead of its own records.
  void add_to_backlog(std::vector<engine::Record> records);
  void store_backlog();
  /// Queues a rollback that failed for lack of a resource, to be retried until it succeeds.
  void add_pending_rollback(std::function<void()> rollback);
  /// Retries the queued rollbacks, and throws if one fails again.
  void retry_pending_rollbacks();
  /// Frees what retention, read points and `holds` no longer need. It calls `holds` after it has checked the read
  /// points.
  void clean_up(const std::function<Holds()>& holds);

  /// Waits for `longest`, or until so much has been committed that a clean-up is worth while.
  void await_garbage(Duration longest, const std::stop_token& stop);

  /// Waits for `longest`, or until the last commit is later than `after`. Returns that commit's time.
  Instant await_commit(Instant after, Duration longest, const std::stop_token& stop);
  /// Waits for `longest`, or until the catalog is another than `known`. Returns the catalog.
  catalog::CatalogRef await_catalog(const catalog::CatalogRef& known, Duration longest, const std::stop_token& stop);
  /// Blocks clean-up, so that the rows of a dropped table are either all there or known to be gone.
  [[nodiscard]] std::unique_lock<std::mutex> pause_clean_up() { return std::unique_lock(clean_up_mutex_); }
  /// Calls `observer` after each commit, on its thread. Set it while nothing else runs.
  void observe_commits(std::function<void(const Commit&)> observer) { on_commit_ = std::move(observer); }

  StorageId new_storage_id();
  /// Returns the data directory, or an empty path if nothing is persisted.
  [[nodiscard]] const std::filesystem::path& path() const { return directory_.path(); }
  [[nodiscard]] const Optimizations& optimizations() const { return optimizations_; }
  [[nodiscard]] Clock& clock() const { return *clock_; }
  [[nodiscard]] engine::Engine& engine() const { return *engine_; }
  [[nodiscard]] const StageFolders& stage_folders() const { return stage_folders_; }
  SecretKey& secret_key() { return secret_key_; }
  Ledger& ledger() { return ledger_; }
  [[nodiscard]] const CommitTimes& commit_times() const { return commit_times_; }
  TableSizes& sizes() { return sizes_; }
  Locks& locks() { return locks_; }
  Sequences& sequences() { return sequences_; }
  /// Makes the numbers drawn so far durable. A commit does so too.
  void save_sequences();

 private:
  struct CommitRequest {
    engine::Transaction& engine_transaction;
    const Commit& commit;
    Instant time;
  };

  void commit_group(const std::vector<CommitRequest*>& group);
  void recover();
  /// Returns whether the object exists, or can be restored.
  [[nodiscard]] bool is_known(ObjectId id) const;
  void note_garbage(const PendingChanges& changes);
  void free(const Garbage& garbage);
  Instant next_time(Duration resolution);
  void commit_with_backlog(engine::Transaction& engine_transaction, std::vector<engine::Record> records,
                           bool leaves_sync = false);

  Directory directory_;
  StageFolders stage_folders_;
  SecretKey secret_key_{directory_.path()};
  std::shared_ptr<Clock> clock_;
  Optimizations optimizations_;
  Sequences sequences_;
  std::unique_ptr<engine::Engine> engine_;
  Ledger ledger_{*engine_};
  Locks locks_{*clock_};
  TableSizes sizes_{*this};
  CommitTimes commit_times_;
  std::function<void(const Commit&)> on_commit_;
  CommitQueue<CommitRequest> commit_queue_;
  std::mutex commit_mutex_;
  std::mutex clean_up_mutex_;
  Garbage unfreed_;
  mutable std::mutex timing_mutex_;
  std::optional<Instant> committing_;
  /// The last commit time or data timestamp given out. Changed under `commit_mutex_`.
  std::atomic<Instant> last_time_;
  std::atomic<std::int64_t> last_id_{0};
  std::atomic<bool> is_new_{true};
  /// Whether the directory has only ever run under a manual clock.
  bool is_simulated_ = false;
  std::mutex waiters_mutex_;
  std::condition_variable_any committed_, catalog_changed_;
  std::mutex garbage_mutex_;
  std::condition_variable_any garbage_grown_;
  /// This counts the rows that were removed, and some for each commit.
  std::int64_t garbage_ = 0;
  std::mutex backlog_mutex_;
  std::vector<engine::Record> backlog_;
  std::mutex pending_rollbacks_mutex_;
  std::vector<std::function<void()>> pending_rollbacks_;
};

}  // namespace firn::storage
