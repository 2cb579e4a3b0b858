#include "connectors/kafka/sink.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "connectors/kafka/client.h"
#include "types/json.h"

namespace firn::connectors::kafka {

namespace {

using OwnedOffsets = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

/// A table's first rows go in one transaction, which may take this long. Brokers allow fifteen minutes by default.
constexpr std::chrono::seconds kLongestTransaction{600};
constexpr std::chrono::seconds kCoordinatorPatience{60};

Settings producer_settings(const Job& job, const std::string& token) {
  constexpr std::size_t kKilobyte = 1024;
  return {{"transactional.id", token},
          {"transaction.timeout.ms", std::to_string(std::chrono::milliseconds(kLongestTransaction).count())},
          // Sending the position waits for its answer whatever timeout it is given, and Firn cannot exit meanwhile.
          {"socket.timeout.ms", "10000"},
          // Java's clients put a key in the same partition.
          {"partitioner", "murmur2_random"},
          {"queue.buffering.max.kbytes", std::to_string(job.buffer_bytes / kKilobyte)}};
}

/// The position is kept with the offset of a consumer group, since that is what a transaction can commit.
class TopicWriter final : public SinkWriter {
 public:
  TopicWriter(const Job& job, const Login& login, const std::string& token)
      : job_(job),
        login_(login),
        token_(token),
        producer_(login, RD_KAFKA_PRODUCER, producer_settings(job, token), job.watch.stop) {
    transact([&](int timeout) { return rd_kafka_init_transactions(producer_.handle(), timeout); },
             kCoordinatorPatience);
  }
  ~TopicWriter() override {
    // Readers of committed records would otherwise wait for the transaction until the next run ends it.
    constexpr int kAbortTimeoutMs = 1000;
    if (is_open_) rd_kafka_error_destroy(rd_kafka_abort_transaction(producer_.handle(), kAbortTimeoutMs));
  }
  TopicWriter(const TopicWriter&) = delete;
  TopicWriter& operator=(const TopicWriter&) = delete;

  std::optional<SinkPosition> position() override {
    Client reader(login_, RD_KAFKA_CONSUMER, {{"group.id", token_}, {"enable.auto.commit", "false"}}, job_.watch.stop);
    const OwnedOffsets offsets = first_partition();
    const rd_kafka_topic_partition_t& entry = *offsets->elems;
    const auto ask = [&](int timeout) {
      const rd_kafka_resp_err_t outcome = rd_kafka_committed(reader.handle(), offsets.get(), timeout);
      return outcome != RD_KAFKA_RESP_ERR_NO_ERROR ? outcome : entry.err;
    };
    reader.call(ask, kCoordinatorPatience);
    if (entry.metadata == nullptr) return std::nullopt;
    return SinkPosition::parse({static_cast<const char*>(entry.metadata), entry.metadata_size});
  }

  [[nodiscard]] bool can_rewrite() const override { return false; }
  [[nodiscard]] bool checks_key() const override { return false; }

  void begin(const SinkColumns& columns, const SinkPosition& position, bool /*is_whole*/) override {
    columns_ = columns;
    position_ = position;
    names_.clear();
    for (const catalog::Field& field : columns.fields) names_.push_back(json::string(field.name));
    transact([&](int /*timeout*/) { return rd_kafka_begin_transaction(producer_.handle()); }, kUsualPatience);
    is_open_ = true;
  }

  void write(const Row& row, bool is_inserted) override {
    std::string members;
    for (std::size_t i = 0; i < names_.size(); ++i) append_member(members, row, i);
    if (columns_.key.empty()) {
      return produce(std::nullopt,
                     fmt::format(R"({{{},"METADATA$ACTION":"{}"}})", members, is_inserted ? "INSERT" : "DELETE"));
    }
    std::string key;
    for (const std::size_t column : columns_.key) append_member(key, row, column);
    key = '{' + key + '}';
    // A row that is deleted and inserted again has been updated, and needs no tombstone.
    if (deleted_key_ != key) write_tombstone();
    deleted_key_ = is_inserted ? std::nullopt : std::optional(key);
    if (is_inserted) produce(key, '{' + members + '}');
  }

  bool commit() override {
    write_tombstone();
    // An offset can be committed only for a topic that exists, and the broker may create it for the first record.
    if (!std::exchange(has_topic_, true)) await_topic();
    const OwnedOffsets offsets = first_partition();
    const std::string text = position_.text();
    rd_kafka_topic_partition_t& entry = *offsets->elems;
    entry.offset = 0;
    entry.metadata = strdup(text.c_str());
    entry.metadata_size = text.size();
    const Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> group(
        rd_kafka_consumer_group_metadata_new(token_.c_str()));
    const auto send_position = [&](int timeout) {
      return rd_kafka_send_offsets_to_transaction(producer_.handle(), offsets.get(), group.get(), timeout);
    };
    transact(send_position, kCoordinatorPatience);
    transact([&](int timeout) { return rd_kafka_commit_transaction(producer_.handle(), timeout); },
             kLongestTransaction);
    is_open_ = false;
    return true;
  }

 private:
  void append_member(std::string& members, const Row& row, std::size_t column) const {
    if (!members.empty()) members += ',';
    members += names_[column] + ':' + standard_json(row[column], columns_.fields[column].type);
  }

  [[nodiscard]] OwnedOffsets first_partition() const {
    OwnedOffsets offsets(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(offsets.get(), producer_.topic_name().c_str(), 0);
    return offsets;
  }

  void await_topic() {
    constexpr int kMostAttempts = 30;
    for (int attempt = 1;; ++attempt) {
      try {
        producer_.partition_count();
        return;
      } catch (const Error&) {
        if (attempt == kMostAttempts) throw;
      }
      wait_for_deliveries();
    }
  }

  void wait_for_deliveries() {
    constexpr int kWaitMs = 100;
    rd_kafka_poll(producer_.handle(), kWaitMs);
    producer_.check_health();
  }

  void transact(const std::function<rd_kafka_error_t*(int)>& step, std::chrono::seconds patience) {
    const auto attempt = [&](int timeout) {
      const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(step(timeout));
      if (!error) return RD_KAFKA_RESP_ERR_NO_ERROR;
      if (rd_kafka_error_is_retriable(error.get()) != 0) return RD_KAFKA_RESP_ERR__TIMED_OUT;
      throw producer_.failure(rd_kafka_error_string(error.get()));
    };
    producer_.call(attempt, patience);
  }

  void write_tombstone() {
    if (deleted_key_) produce(std::exchange(deleted_key_, std::nullopt), std::nullopt);
  }

  void produce(const std::optional<std::string>& key, std::optional<std::string> value) {
    while (rd_kafka_produce(producer_.topic(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                            value ? value->data() : nullptr, value ? value->size() : 0, key ? key->data() : nullptr,
                            key ? key->size() : 0, nullptr) != 0) {
      if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
        throw producer_.failure(rd_kafka_err2str(rd_kafka_last_error()));
      wait_for_deliveries();
    }
  }

  const Job& job_;
  Login login_;
  std::string token_;
  Client producer_;
  bool has_topic_ = false;

  // These are of the open transaction.
  bool is_open_ = false;
  SinkColumns columns_;
  std::vector<std::string> names_;
  SinkPosition position_;
  std::optional<std::string> deleted_key_;
};

}  // namespace

std::unique_ptr<SinkWriter> open_sink(const Job& job, const Login& login, const std::string& token) {
  return std::make_unique<TopicWriter>(job, login, token);
}

}  // namespace firn::connectors::kafka
