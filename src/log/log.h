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
  /// Makes the frame durable, with all deferred ones. If it throws, the frame is not in the log.
  Position append(Frame frame);
  /// Adds a frame that becomes durable with the next. It cannot fail for want of a disk.
  Position defer(Frame frame);
  /// Makes the deferred frames durable.
  void sync();

  /// These may be called from any thread at any time. The sizes count from the start of the last checkpoint.
  [[nodiscard]] Records records(std::string_view kind) const { return records_.current(kind); }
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
  void encode(const Frame& frame, std::string& out) const;
  void open_segment();
  void write(std::string_view frames, Position last);
  void cut_tail();

  std::filesystem::path folder_;
  CommitMarker marker_;
  RecordStore records_;
  std::vector<std::pair<Frame, Place>> unreplayed_;
  bool accepts_loss_ = false;

  Position end_ = 0;
  Position segment_ = 1;
  std::optional<File> file_;
  /// The size of the segment's sound frames. If `has_tail_`, a torn or failed frame may follow them.
  std::atomic<std::uint64_t> segment_bytes_{0};
  bool has_tail_ = false;
  std::string deferred_;
};

}  // namespace firn::log
