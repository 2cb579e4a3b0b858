// A run is some of an index's rows, in segments that never change. A large run is a file, which is mapped and so takes
// memory only while there is some to spare. The file is a cache. It is never synced, and each part has a checksum
// instead.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "base/file.h"
#include "engine/column_store.h"
#include "runtime/indexes/sequence.h"

namespace firn::runtime {

/// Thrown when an index's file does not hold what was written to it.
struct DamagedIndex : std::exception {};

/// How the rows of some key words are read.
struct WordSearch {
  /// These are columns of the shape.
  std::vector<std::size_t> columns;
  std::size_t most_rows = 0;
  /// If this is set, it is the column of the key, and one row of each key is enough.
  std::optional<std::size_t> one_per_key;
};

class IndexRun {
 public:
  /// Where a segment lies, and the words that it spans. Segments may overlap. In memory, the offset is its number.
  struct Part {
    std::uint64_t offset, size, checksum;
    std::int64_t least, greatest;
  };

  IndexRun(plan::TableState state, IndexShape shape) : state_(std::move(state)), shape_(std::move(shape)) {}
  /// Reads the file's directory, and none of its rows. Throws DamagedIndex, or an Error.
  static IndexRun open(const std::filesystem::path& path);
  /// Makes a run in memory, on both cores. There must be at least two rows.
  static IndexRun pack(plan::TableState state, IndexShape shape, const RowBlock& rows);

  [[nodiscard]] const plan::TableState& state() const { return state_; }
  [[nodiscard]] const IndexShape& shape() const { return shape_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Returns an empty path for a run in memory.
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] std::size_t heap_bytes() const { return heap_bytes_; }
  /// Long strings that `find` returns last as long as this does.
  [[nodiscard]] std::shared_ptr<const void> owner() const {
    return mapping_ ? std::shared_ptr<const void>(mapping_) : segments_;
  }

  /// Adds to `found` the rows that have one of the words, which must be in order, and whose id is not in `gone`. Throws
  /// OverCapacity, or DamagedIndex.
  void find(const Words& words, const IdSet& gone, const WordSearch& search, std::vector<RowBlock>& found);
  /// Adds an ordered run's rows whose id is not in `gone`, which may only grow from call to call. Throws DamagedIndex.
  void add_sorted_rows(const IdSet& gone, SortedParts& parts);
  /// Calls `sink` with all the columns of the rows whose id is not in `gone`, a segment at a time.
  void read_all(const IdSet& gone, const engine::ChunkSink& sink);

 private:
  friend class RunBuilder;

  [[nodiscard]] std::string directory() const;
  Segment segment(std::size_t number);
  RowBlock find_in_parts(std::span<const std::int64_t> words, const IdSet& gone, const WordSearch& search);

  plan::TableState state_;
  IndexShape shape_;
  std::uint64_t rows_ = 0;
  std::vector<Part> parts_;
  /// A segment of a file that an earlier process wrote is checked when it is first read.
  std::vector<std::atomic<bool>> is_unchecked_;
  std::filesystem::path file_;
  std::shared_ptr<const char> mapping_;
  std::shared_ptr<std::vector<std::string>> segments_ = std::make_shared<std::vector<std::string>>();
  std::size_t heap_bytes_ = 0;
  /// These are made when an ordered run is first read.
  std::vector<SegmentSequence> sequences_;
};

/// Makes a run from rows in any order. It sorts as many at a time as fit its buffers, and does not merge the results.
class RunBuilder {
 public:
  /// The file is made only if the run turns out to be large.
  RunBuilder(plan::TableState state, IndexShape shape, std::filesystem::path file, std::size_t buffer_bytes);
  /// Removes the file, unless `finish` has returned.
  ~RunBuilder();
  RunBuilder(const RunBuilder&) = delete;
  RunBuilder& operator=(const RunBuilder&) = delete;

  /// Takes rows with the shape's columns, which may lack their sort keys. It may be called from several threads at
  /// once. Throws Declined.
  void add(std::vector<ColumnVector> columns, std::size_t rows);
  IndexRun finish();

 private:
  struct Batch {
    Words words;
    std::vector<ColumnVector> columns;
    StringArena strings;
    bool is_sorted = true;
  };

  void flush(Batch& batch);
  void store(std::string segment, IndexRun::Part part, std::size_t rows);

  IndexRun run_;
  std::filesystem::path path_;
  std::size_t buffer_bytes_;
  std::mutex mutex_;
  std::map<std::thread::id, Batch> batches_;
  std::uint64_t size_ = 0;
  std::optional<File> file_;
};

}  // namespace firn::runtime
