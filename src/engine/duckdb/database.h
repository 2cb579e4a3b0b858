#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/column_store.h"
#include "engine/duckdb/data_files.h"
#include "engine/duckdb/handle.h"

namespace firn::engine::duck {

class Connection;

/// A DuckDB database that outlives its faults. After a failed sync or checkpoint DuckDB refuses every statement, so it
/// is then closed and opened again, as of the last commit that was acknowledged. It is safe to call from any thread.
class Database {
 public:
  using Settings = std::vector<std::pair<std::string, std::string>>;
  /// The set-up runs each time that the database is opened.
  using SetUp = std::function<void(Connection&)>;

  /// An empty path opens a database in memory. Throws, and writes nothing, if a file is not whole or the
  /// commit numbered `needed_commit` is missing.
  Database(const std::filesystem::path& directory, std::int64_t needed_commit, Settings settings, SetUp set_up);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  /// The database stays open while the result lives. A broken database is first opened again.
  std::shared_ptr<std::remove_pointer_t<duckdb_database>> lease();
  /// Hears of each failure of a statement, and throws it, in Firn's words if a file is damaged.
  [[noreturn]] void fail(duckdb_connection connection, const Failure& failure);
  /// True from when DuckDB gives up until it is open again, which waits for the statements that are running.
  [[nodiscard]] bool is_broken() const { return is_broken_; }
  /// Throws once a file has been found missing or damaged.
  void require_writable() const;

  /// Commits the connection's transaction, with its row in the table `commits`. Commits run one at a time.
  void commit(Connection& connection, LogMark mark);
  [[nodiscard]] std::int64_t last_commit() const { return last_commit_; }
  [[nodiscard]] const DataFiles& files() const { return files_; }

 private:
  using Instance = Handle<duckdb_database, duckdb_close>;

  [[nodiscard]] std::unique_ptr<Instance> open(const Settings& more) const;
  /// Returns the number of the last commit, which must be at least `needed_commit`.
  std::int64_t start(std::int64_t needed_commit);
  void reopen(std::unique_lock<std::mutex>& lock);

  DataFiles files_;
  Settings settings_;
  SetUp set_up_;

  std::mutex mutex_;
  std::condition_variable released_;
  std::unique_ptr<Instance> instance_;
  int leases_ = 0;
  /// Why DuckDB has given up.
  std::optional<Failure> breakdown_;
  std::atomic<bool> is_broken_{false};
  /// The log's size before a commit that failed and may yet be in it.
  std::optional<std::uintmax_t> sound_log_bytes_;
  std::atomic<bool> damaged_{false};

  std::mutex commit_mutex_;
  std::atomic<std::int64_t> last_commit_{0};
};

}  // namespace firn::engine::duck
