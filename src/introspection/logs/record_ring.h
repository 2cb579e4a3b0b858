#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/store.h"

// A bounded log on disk.
namespace firn::introspection {

/// The latest records of a kind. Their keys are reused, so that a new record replaces the oldest. They wait in memory
/// for a flush, and are read only when asked for. Safe to call from any thread.
template <class Record>
class RecordRing {
 public:
  RecordRing(storage::Store& store, const char* kind, std::size_t size) : store_(store), kind_(kind), size_(size) {}

  void add(Record record);
  /// Appends the records to `all`, the last added first.
  void append_to(std::vector<Record>& all) const;
  void flush();

 private:
  storage::Store& store_;
  const char* kind_;
  std::size_t size_;
  /// This is held during a flush, when records are neither waiting in memory nor on disk.
  mutable std::mutex flush_mutex_;
  mutable std::mutex mutex_;
  std::deque<Record> waiting_;
  std::optional<std::int64_t> next_;
};

}  // namespace firn::introspection
