// The commit log. A commit is one checksummed frame, appended to the last of the segments in the folder `log/`.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/file.h"
#include "log/commit_marker.h"
#include "log/record_store.h"

namespace firn::log {

struct Frame {
  /// The last commit of the column store on which the frame relies.
  std::int64_t store_commit = 0;
  Records records;
  /// The changes to rows. The log does not look into them.
  std::string payload;
  /// The log sets this.
  Position position = 0;
};

/// How safe a frame is once it has been added. Syncing one also syncs all before it.
enum class Durability : std::uint8_t {
  /// The frame waits in memory, so adding it cannot fail for want of a disk.
  Deferred,
  /// The frame has its room on the disk, and only lacks a sync.
  Written,
  Synced,
};

/// Only the methods that say so may run beside another.
class Log {
 public:
  /// Reads the log of a data directory, and writes nothing. An empty path keeps the records in memory, and no frames.
  /// Throws, naming the file, if a commit that was acknowledged is missing or damaged.
  explicit Log(const std::filesystem::path& directory);
  ~Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  static std::filesystem::path folder_in(const std::filesystem::path& directory) { return directory / "log"; }

  /// Returns the commit that the column store must have for the directory to open.
  [[nodiscard]] std::int64_t store_commit_needed() const;
  /// Ends the opening. Takes in the records of the frames since the checkpoint, and returns those frames without them.
  /// The log ends before any frame that relies on a later commit of the column store than `store_commit`.
  std::vector<Frame> replay(std::int64_t store_commit);

  /// Returns the error for a log that ends before something that rests on it.
  [[nodiscard]] Error lacks_frames() const;

  [[nodiscard]] bool is_kept() const { return !folder_.empty(); }
  /// Returns the position of the last frame, deferred or not.
  [[nodiscard]] Position end() const { return end_; }
  /// If this throws, the frame is not in the log.
  Position append(Frame frame, Durability durability = Durability::Synced);
  /// Makes all frames durable.
  void sync();
  /// Makes the frames up to the last written one durable.
  void sync_written();

  /// These may be called from any thread at any time. The sizes count from the start of the last checkpoint.
  [[nodiscard]] Records records(std::string_view kind) const { return records_.current(kind); }
  [[nodiscard]] bool owes_sync() const { return owed_position_ > 0; }
  [[nodiscard]] std::size_t record_bytes() const { return records_.recent_bytes(); }
  [[nodiscard]] std::uint64_t frame_bytes() const { return segment_bytes_; }

  /// Syncs, and starts a new segment, so that the frames so far can be copied or replaced by a checkpoint.
  void rotate();
  /// Replaces the frames up to the last rotation, whose rows must be merged by now. Frames may be added meanwhile.
  void write_checkpoint(Checkpoint checkpoint);
  /// Copies the log as of a rotation at `end`. Frames may be added meanwhile, but no checkpoint.
  void copy_to(const std::filesystem::path& directory, Position end) const;

 private:
  /// Where a frame that was read on opening starts.
  struct Place {
    Position segment;
    std::uint64_t offset;
  };

  [[nodiscard]] std::filesystem::path segment_file(Position first) const;
  /// Returns the position of each segment's first frame, in order.
  [[nodiscard]] std::vector<Position> segments() const;
  bool read_segment(Position first);
  void open_segment();
  void write(std::size_t bytes);
  void sync_through(std::size_t bytes, Position last);
  void take_back_tail();
  void cut_tail();

  std::filesystem::path folder_;
  CommitMarker marker_;
  RecordStore records_;
  std::vector<std::pair<Frame, Place>> unreplayed_;
  bool accepts_loss_ = false;

  Position end_ = 0;
  Position segment_ = 1;
  std::optional<File> file_;
  /// The size of the segment's synced frames.
  std::atomic<std::uint64_t> segment_bytes_{0};
  /// The frames that are not synced. The file has the first `written_bytes_` of them.
  std::string unsynced_;
  std::size_t written_bytes_ = 0;
  /// Whether a torn or failed frame may follow those in the file.
  bool has_tail_ = false;
  /// The last unsynced frame that was added as Written, if any, and where it ends.
  std::atomic<Position> owed_position_{0};
  std::size_t owed_bytes_ = 0;
};

}  // namespace firn::log
