#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>

#include "engine/column_store.h"
#include "log/log.h"
#include "runtime/recent_changes.h"

namespace firn::runtime {

/// The changes of one frame of the log.
struct LoggedFrame {
  log::Position position = 0;
  Entries entries;
};
using LoggedFrames = std::vector<std::shared_ptr<const LoggedFrame>>;

/// Writes commits to the log, and keeps their changes until the column store has merged them. It is safe to call from
/// any thread.
class LoggedChanges {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Replays the log. Throws if the column store has commits that rest on frames which are lost.
  LoggedChanges(log::Log& log, engine::ColumnStore& store, RecentChanges& recent);
  /// Takes in the replayed changes to these tables, and drops the rest. Returns the highest stamp in any.
  Stamp adopt(const engine::StoredTables& tables);

  /// Adds a commit to the log, or throws and leaves nothing. `payload` is the encoded entries.
  log::Position add(log::Records records, Entries entries, std::string payload, log::Durability durability);
  /// Adds a commit that becomes durable with the next. It cannot fail for want of a disk.
  void defer(log::Records records, Entries entries = {});
  /// Makes the commits durable that were added as Written.
  void sync_written();
  [[nodiscard]] bool needs_payload() const { return log_.is_kept(); }
  [[nodiscard]] log::Records records(std::string_view kind) const { return log_.records(kind); }

  /// The unmerged changes at one moment.
  struct View {
    LoggedFrames frames;
    /// This is odd while a merge is committing. If it is even and has not changed, no merge has committed since.
    std::int64_t merge_steps = 0;
  };
  [[nodiscard]] View view() const;
  [[nodiscard]] std::int64_t merge_steps() const;

  /// How much waits to be merged.
  struct Backlog {
    std::size_t entries = 0, bytes = 0;
    /// How many unmerged rows scans have read since the last merge.
    std::size_t rows_read = 0;
    /// When the first and the last of it came.
    Time oldest, newest;
  };
  [[nodiscard]] Backlog backlog() const;
  void note_read(std::size_t rows);

  // Only the merger calls the following methods.

  struct Cut {
    LoggedFrames frames;
    log::Position position = 0;
  };
  /// Makes all frames durable, and returns those that are unmerged. With `rotates` it also starts a new segment. No
  /// commit is made until `meanwhile` has returned.
  Cut cut(bool rotates, const std::function<void()>& meanwhile = {});
  /// Runs the commit of a merge of the frames up to `position`, and then lets go of them.
  void finish_merge(log::Position position, const std::function<void()>& commit);

 private:
  void take_in(log::Position position, Entries entries);

  log::Log& log_;
  engine::ColumnStore& store_;
  RecentChanges& recent_;
  std::vector<log::Frame> replayed_;

  /// This is held while the log is written.
  std::mutex log_mutex_;
  std::int64_t logged_row_id_ = 0;

  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<const LoggedFrame>> frames_;
  Backlog backlog_;
  std::int64_t merge_steps_ = 0;
};

}  // namespace firn::runtime
