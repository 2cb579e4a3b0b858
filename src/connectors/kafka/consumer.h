// Reads the committed records of every partition of a topic. It joins no consumer group, since the position is Firn's.
#pragma once

#include <future>
#include <set>

#include "connectors/job.h"
#include "connectors/kafka/client.h"

namespace firn::connectors::kafka {

using Positions = std::vector<PartitionPosition>;

/// A partition that cannot be read on from its position.
struct Gap {
  int partition = 0;
  std::string cause;
  /// The offset of the oldest record that it has.
  std::int64_t oldest = 0;
};

class Consumer {
 public:
  Consumer(const Job& job, const Login& login);
  ~Consumer() { stop_reading(); }
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;

  /// Returns the position of each partition's oldest record.
  Positions oldest_positions();
  /// Returns the partitions whose unread records have expired, or that no longer have the records that were read.
  std::vector<Gap> find_gaps(const Positions& positions);

  /// Begins to read, and marks the end as it is now. A partition without a position, now or later, is read from zero.
  void start(Positions positions);
  /// Returns the next record, which lasts until the next call, or null if none comes within `patience`.
  const rd_kafka_message_t* next(std::chrono::milliseconds patience);
  /// Returns the positions just past the records that `next` has returned.
  const Positions& positions();

  /// Moves on each marked end that has been reached, as far as the last fetch has told it.
  void mark_end();
  /// Returns how many offsets there are before the marked ends.
  [[nodiscard]] std::int64_t backlog() const;
  [[nodiscard]] bool has_reached_end() const { return unfinished_.empty(); }
  /// Returns since when some partition has had records to read, or nothing if none has.
  [[nodiscard]] std::optional<Instant> behind_since() const;
  [[nodiscard]] const std::string& topic() const { return client_.topic_name(); }

 private:
  struct Partition {
    std::int64_t end = 0;
    Instant marked_at;
    std::optional<Instant> behind_since;
    /// The hash of the last record is worked out only when the positions are asked for.
    OwnedMessage last;
  };

  void start_reading(int partition, std::int64_t offset);
  void stop_reading();
  void add_partitions(int count);
  /// Returns the next record or end of a partition. Throws on any other event.
  OwnedMessage poll(std::chrono::milliseconds patience);
  /// Looks for new partitions now and then, which also shows whether the brokers are there.
  void watch_topic();

  const Job& job_;
  Client client_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  std::vector<int> reading_;
  std::vector<OwnedMessage> fetched_;
  std::size_t taken_ = 0;
  Positions positions_;
  std::vector<Partition> partitions_;
  std::set<int> unfinished_;
  Stopwatch::time_point last_watch_ = Stopwatch::now();
  std::future<int> partition_count_;
};

}  // namespace firn::connectors::kafka
