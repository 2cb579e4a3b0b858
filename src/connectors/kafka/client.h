// A client of one Kafka topic, on librdkafka.
#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <mutex>
#include <stop_token>

#include "base/error.h"
#include "connectors/login.h"

namespace firn::connectors::kafka {

template <auto Destroy>
struct Deleter {
  template <class Handle>
  void operator()(Handle* handle) const {
    Destroy(handle);
  }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<Handle, Deleter<Destroy>>;
using OwnedMessage = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

/// librdkafka's properties, by name.
using Settings = std::map<std::string, std::string>;

/// The offset of a partition's oldest record, and the one after its last committed record.
struct Watermarks {
  std::int64_t low = 0, high = 0;
};

/// No consumer joins a group, so none need wait for a broker to leave one.
inline void destroy_client(rd_kafka_t* handle) { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

class Client {
 public:
  Client(const Login& login, rd_kafka_type_t type, Settings settings, std::stop_token stop);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  [[nodiscard]] rd_kafka_topic_t* topic() const { return topic_.get(); }
  [[nodiscard]] const std::string& topic_name() const { return topic_name_; }

  /// Asks the brokers. Throws if the topic does not exist.
  int partition_count();
  Watermarks watermarks(int partition);

  /// Calls `request` with a short timeout, for as long as it times out. Throws if it fails, if the job is cancelled, or
  /// if the brokers are silent or refuse the client.
  void call(const std::function<rd_kafka_resp_err_t(int timeout_ms)>& request, std::chrono::seconds patience);
  /// Throws if the job is cancelled, or the brokers cannot be reached.
  void check_health();
  [[nodiscard]] Error failure(std::string_view what) const;

 private:
  static void note_error(rd_kafka_t* handle, int code, const char* reason, void* client);

  std::stop_token stop_;
  std::string topic_name_;
  std::mutex mutex_;
  /// The last reason that a connection gave for failing, and whether there is no use in waiting for another.
  std::string last_error_;
  bool is_cut_off_ = false;
  Owned<rd_kafka_t, destroy_client> handle_;
  Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
};

inline constexpr std::chrono::seconds kUsualPatience{15};

}  // namespace firn::connectors::kafka
