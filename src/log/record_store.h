// The current records, as a small log-structured merge tree. Those since the last checkpoint are in memory. The older
// ones of each kind lie in a few immutable runs, of which the large ones are files that are read only when asked for.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "log/record.h"

namespace firn::log {

/// Frames are numbered from 1, in the order of their commits.
using Position = std::int64_t;

/// A checkpoint has the records of every frame up to `position`. The rows of those frames are in the column store, as
/// of its commit `store_commit`.
struct Checkpoint {
  Position position = 0;
  std::int64_t store_commit = 0;
};

/// It is safe to call from any thread, but only one at a time may make a checkpoint.
class RecordStore {
 public:
  /// Reads the folder's checkpoint, if it has one. An empty path keeps all in memory. Throws if the file is damaged.
  explicit RecordStore(std::filesystem::path folder);

  [[nodiscard]] std::filesystem::path checkpoint_file() const { return folder_ / "checkpoint"; }
  /// Returns the checkpoint that was found on opening.
  [[nodiscard]] const Checkpoint& opened_at() const { return opened_at_; }

  void add(Records records);
  /// Returns the current records of a kind, in the order they were written.
  [[nodiscard]] Records current(std::string_view kind) const;
  /// Returns the size of the records that no checkpoint has.
  [[nodiscard]] std::size_t recent_bytes() const;

  /// Sets the records so far apart for the next checkpoint.
  void freeze();
  /// Stores the frozen records. If it throws, they wait for the next call.
  void write_checkpoint(Checkpoint checkpoint);
  /// Throws once a file of records has been found damaged.
  void require_sound() const;

 private:
  struct Run {
    /// The number in the name of the run's file, or zero if `bytes` has the run itself.
    std::int64_t file = 0;
    std::uint64_t count = 0;
    std::shared_ptr<const std::string> bytes;
  };
  template <class T>
  using ByKind = std::map<std::string, T, std::less<>>;

  [[nodiscard]] std::filesystem::path file_of(const Run& run) const;
  [[nodiscard]] Records read(const Run& run) const;
  void add_run(std::vector<Run>& runs, Records records);
  void store(const ByKind<std::vector<Run>>& runs, Checkpoint checkpoint) const;
  void remove_unused_files();

  std::filesystem::path folder_;
  Checkpoint opened_at_;
  mutable std::atomic<std::int64_t> damaged_run_{0};
  std::int64_t last_file_ = 0;
  /// Readers of runs share this lock, and it is held alone to remove their files.
  mutable std::shared_mutex files_mutex_;
  mutable std::mutex mutex_;
  ByKind<std::vector<Run>> runs_;
  ByKind<Records> frozen_, recent_;
  std::size_t recent_bytes_ = 0;
};

}  // namespace firn::log
