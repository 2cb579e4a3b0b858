#pragma once

#include <map>
#include <mutex>

#include "catalog/catalog.h"
#include "engine/counter_source.h"
#include "engine/engine.h"

namespace firn::storage {

/// Tracks how far each sequence and AUTOINCREMENT field has counted. Numbers are drawn in memory, outside any
/// transaction, and the store saves the counters before a statement's rows can be seen. Safe to call from any thread.
class Sequences {
 public:
  /// Reserves the requested numbers and returns the first. Throws if the last would not fit in 64 bits.
  std::int64_t draw(const engine::CounterDraw& request);
  /// Returns the number that a sequence will give next.
  [[nodiscard]] std::int64_t next(const catalog::Sequence& sequence) const;
  /// Makes the clone of a sequence or table count on from where its source is. Call it before the clone commits.
  void copy(ObjectId source, ObjectId clone);

  // Only the Store calls the following methods.

  /// Reads the counters, and returns the records that remove those of objects which are gone.
  std::vector<engine::Record> restore(engine::Engine& engine, const catalog::Catalog& catalog);
  [[nodiscard]] bool is_saved() const;
  /// Adds a record for each counter that has moved. Once those are durable, pass the result to `saved`.
  std::int64_t add_unsaved(std::vector<engine::Record>& records) const;
  void saved(std::int64_t change);

 private:
  struct Counter {
    Int128 next = 0;
    std::int64_t change = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::pair<ObjectId, FieldId>, Counter> counters_;
  std::int64_t last_change_ = 0;
  std::int64_t last_saved_ = 0;
};

}  // namespace firn::storage
