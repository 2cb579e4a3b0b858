#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace firn::engine::trino {

/// With statistics, Trino would rather build a hash table from a whole table than from a join of unknown size.
enum class JoinOrder : std::uint8_t { ByStatistics, AsWritten };

/// The session properties that Firn sets. They tune a cluster and decide no result, and Trino's releases add and remove
/// them, so one that the cluster does not know is left out. It is safe to call from any thread.
class SessionProperties {
 public:
  /// Returns the value of X-Trino-Session. It may be empty.
  [[nodiscard]] std::string header(std::string_view catalog, JoinOrder order) const;
  /// From now on, leaves out each property of the header `sent` that Trino's `message` names. Returns whether it names
  /// any.
  bool give_up(std::string_view sent, std::string_view message);

 private:
  /// A bit for each property.
  std::atomic<unsigned> unknown_{0};
};

}  // namespace firn::engine::trino
