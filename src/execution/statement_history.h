#pragma once

#include <deque>
#include <mutex>

#include "base/clock.h"
#include "base/error.h"
#include "execution/result.h"

namespace firn::execution {

/// The session's statements, for LAST_QUERY_ID, RESULT_SCAN and Time Travel. It forgets the oldest as it grows.
/// Safe to call from any thread.
class StatementHistory {
 public:
  /// `result` is null for a statement that failed.
  void add(std::string query_id, ResultRef result, Instant end);
  [[nodiscard]] std::optional<Instant> end_of(std::string_view query_id) const;
  /// Returns the id at an index, where -1 is the last statement and 1 the first. Returns NULL if there is none.
  [[nodiscard]] Value query_id(std::int64_t index) const;
  /// Returns null unless the statement succeeded and its result is still kept.
  [[nodiscard]] ResultRef result(std::string_view query_id) const;
  /// Returns the error that says why a statement has no result.
  [[nodiscard]] Error no_result(std::string_view query_id) const;

 private:
  struct Entry {
    std::string query_id;
    ResultRef result;
    bool failed = false;
    std::size_t bytes = 0;
    Instant end;
  };
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::int64_t forgotten_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace firn::execution
