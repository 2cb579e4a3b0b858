#include "connectors/kafka/consumer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "connectors/kafka/records.h"

namespace firn::connectors::kafka {

namespace {

using std::chrono::milliseconds;

constexpr std::chrono::seconds kWatchInterval{1};
constexpr milliseconds kPollSlice{100};

Settings consumer_settings(const Job& job) {
  constexpr std::size_t kKilobyte = 1024;
  return {{"isolation.level", "read_committed"},
          {"auto.offset.reset", "error"},
          {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"},
          {"enable.partition.eof", "true"},
          {"allow.auto.create.topics", "false"},
          {"check.crcs", "true"},
          {"fetch.wait.max.ms", "100"},
          {"fetch.queue.backoff.ms", "10"},
          {"queued.max.messages.kbytes", std::to_string(job.buffer_bytes / kKilobyte)}};
}

}  // namespace

Consumer::Consumer(const Job& job, const Login& login)
    : job_(job),
      client_(login, RD_KAFKA_CONSUMER, consumer_settings(job), job.watch.stop),
      queue_(rd_kafka_queue_new(client_.handle())) {}

Positions Consumer::oldest_positions() {
  Positions positions(client_.partition_count());
  for (int partition = 0; PartitionPosition & position : positions) position.next = client_.watermarks(partition++).low;
  return positions;
}

void Consumer::start_reading(int partition, std::int64_t offset) {
  if (rd_kafka_consume_start_queue(client_.topic(), partition, offset, queue_.get()) != 0)
    throw client_.failure(rd_kafka_err2str(rd_kafka_last_error()));
  reading_.push_back(partition);
}

void Consumer::stop_reading() {
  fetched_.clear();
  taken_ = 0;
  for (const int partition : std::exchange(reading_, {})) rd_kafka_consume_stop(client_.topic(), partition);
}

OwnedMessage Consumer::poll(milliseconds patience) {
  if (taken_ == fetched_.size()) {
    watch_topic();
    fetched_.clear();
    taken_ = 0;
    // A call for many messages waits until it has them all, so the wait is for one.
    constexpr std::size_t kMostTaken = 1024;
    std::array<rd_kafka_message_t*, kMostTaken> messages{};
    auto count = rd_kafka_consume_batch_queue(queue_.get(), 0, messages.data(), messages.size());
    if (count == 0)
      count = rd_kafka_consume_batch_queue(queue_.get(), static_cast<int>(patience.count()), messages.data(), 1);
    if (count <= 0) return nullptr;
    for (rd_kafka_message_t* message : std::span(messages).first(count)) fetched_.emplace_back(message);
  }
  OwnedMessage message = std::move(fetched_[taken_++]);
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
    throw client_.failure(fmt::format("partition {}: {}", message->partition, rd_kafka_message_errstr(message.get())));
  return message;
}

void Consumer::watch_topic() {
  client_.check_health();
  if (partitions_.empty()) return;
  if (!partition_count_.valid()) {
    if (Stopwatch::now() - last_watch_ < kWatchInterval) return;
    // The answer may have to wait behind a fetch.
    partition_count_ = std::async(std::launch::async, [this] { return client_.partition_count(); });
  } else if (partition_count_.wait_for(milliseconds(0)) == std::future_status::ready) {
    add_partitions(partition_count_.get());
    last_watch_ = Stopwatch::now();
  }
}

std::vector<Gap> Consumer::find_gaps(const Positions& positions) {
  const int count = client_.partition_count();
  std::vector<Gap> gaps;
  std::map<int, Gap> unchecked;
  for (int partition = 0; partition < std::max<int>(count, static_cast<int>(positions.size())); ++partition) {
    const PartitionPosition position = partition < std::ssize(positions) ? positions[partition] : PartitionPosition{};
    const Watermarks marks = partition < count ? client_.watermarks(partition) : Watermarks{};
    const Gap remade{partition, "no longer has the records that were read, as if the topic had been made anew",
                     marks.low};
    if (position.next < marks.low) {
      gaps.push_back({partition,
                      fmt::format("has lost the offsets {} to {}, which expired unread", position.next, marks.low - 1),
                      marks.low});
    } else if (position.next > marks.high) {
      gaps.push_back(remade);
    } else if (position.last >= marks.low) {
      start_reading(partition, position.last);
      unchecked[partition] = remade;
    }
  }
  for (const auto deadline = Stopwatch::now() + kUsualPatience; !unchecked.empty();) {
    if (Stopwatch::now() > deadline) throw client_.failure("a partition does not answer.");
    const OwnedMessage message = poll(kPollSlice);
    const auto checked = message ? unchecked.extract(message->partition) : decltype(unchecked)::node_type();
    if (!checked) continue;
    rd_kafka_consume_stop(client_.topic(), checked.key());
    std::erase(reading_, checked.key());
    // Compaction may have removed the record, and then nothing can be told.
    const PartitionPosition& position = positions[checked.key()];
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR && message->offset == position.last &&
        hash_of(*message) != position.hash)
      gaps.push_back(checked.mapped());
  }
  stop_reading();
  queue_.reset(rd_kafka_queue_new(client_.handle()));
  return gaps;
}

void Consumer::add_partitions(int count) {
  positions_.resize(std::max<std::size_t>(positions_.size(), count));
  for (auto partition = static_cast<int>(partitions_.size()); partition < count; ++partition) {
    partitions_.emplace_back();
    start_reading(partition, positions_[partition].next);
  }
}

void Consumer::start(Positions positions) {
  positions_ = std::move(positions);
  std::vector<std::int64_t> ends(client_.partition_count());
  for (int partition = 0; std::int64_t& end : ends) end = client_.watermarks(partition++).high;
  add_partitions(static_cast<int>(ends.size()));
  for (int partition = 0; partition < std::ssize(ends); ++partition) {
    partitions_[partition].end = ends[partition];
    if (positions_[partition].next >= ends[partition]) continue;
    unfinished_.insert(partition);
    partitions_[partition].behind_since = job_.states.of(job_.id).as_of;
  }
}

const rd_kafka_message_t* Consumer::next(milliseconds patience) {
  while (OwnedMessage message = poll(patience)) {
    const int number = message->partition;
    Partition& partition = partitions_.at(number);
    PartitionPosition& position = positions_[number];
    const bool is_record = message->err == RD_KAFKA_RESP_ERR_NO_ERROR;
    // The end's offset is past the markers of transactions, which would otherwise count as lost when they expire.
    position.next = std::max(position.next, message->offset + (is_record ? 1 : 0));
    if (!is_record || position.next >= partition.end) unfinished_.erase(number);
    if (is_record) {
      if (!partition.behind_since) partition.behind_since = job_.store.now();
      partition.last = std::move(message);
      return partition.last.get();
    }
    partition.behind_since.reset();
    patience = {};
  }
  return nullptr;
}

const Positions& Consumer::positions() {
  for (std::size_t i = 0; i < partitions_.size(); ++i) {
    // A record keeps the whole of its fetch in memory.
    const OwnedMessage last = std::move(partitions_[i].last);
    if (last) positions_[i] = {positions_[i].next, last->offset, hash_of(*last)};
  }
  return positions_;
}

void Consumer::mark_end() {
  for (int number = 0; number < std::ssize(partitions_); ++number) {
    Partition& partition = partitions_[number];
    if (!partition.behind_since || unfinished_.contains(number)) continue;
    Watermarks marks;
    rd_kafka_get_watermark_offsets(client_.handle(), topic().c_str(), number, &marks.low, &marks.high);
    // A busy partition never reports its end. All that it had at the last mark has been read, though.
    partition.behind_since = std::max(*partition.behind_since, std::exchange(partition.marked_at, job_.store.now()));
    partition.end = marks.high;
    if (partition.end > positions_[number].next) {
      unfinished_.insert(number);
    } else {
      partition.behind_since.reset();
    }
  }
}

std::int64_t Consumer::backlog() const {
  std::int64_t offsets = 0;
  for (const int number : unfinished_) offsets += partitions_[number].end - positions_[number].next;
  return offsets;
}

std::optional<Instant> Consumer::behind_since() const {
  std::optional<Instant> oldest;
  for (const Partition& partition : partitions_) {
    if (partition.behind_since) oldest = std::min(oldest.value_or(Instant::max()), *partition.behind_since);
  }
  return oldest;
}

}  // namespace firn::connectors::kafka
