#pragma once

#include <cstdint>
#include <map>
#include <mutex>

namespace firn::engine::trino {

/// Row ids for statements that learn only afterwards how many they have used. It is safe to call from any thread.
class RowIds {
 public:
  /// One statement may use at most this many ids.
  static constexpr std::int64_t kRoom = std::int64_t{1} << 40U;

  explicit RowIds(std::int64_t last_used) : end_(last_used) {}

  /// The right to the kRoom ids after `last()`. Those that are not used go back.
  class Lease {
   public:
    explicit Lease(RowIds& ids);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    [[nodiscard]] std::int64_t last() const { return last_; }
    /// Returns the last id used.
    std::int64_t use(std::int64_t count);

   private:
    RowIds& ids_;
    std::int64_t last_ = 0, end_ = 0;
  };

 private:
  std::mutex mutex_;
  /// Each range that no lease holds maps its last used id to its end.
  std::map<std::int64_t, std::int64_t> free_;
  std::int64_t end_;
};

}  // namespace firn::engine::trino
