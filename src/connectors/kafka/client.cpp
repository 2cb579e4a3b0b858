#include "connectors/kafka/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/strings.h"

namespace firn::connectors::kafka {

namespace {

/// A password does not cross a network in the clear unless the user says so.
void add_security(const Login& login, Settings& settings) {
  const catalog::Endpoint& endpoint = login.endpoint;
  const std::string authority = endpoint.option("CA_FILE");
  const char* without_secret = authority.empty() ? "PLAINTEXT" : "SSL";
  settings["security.protocol"] =
      ascii_lower(endpoint.option("SECURITY_PROTOCOL", endpoint.secret ? "SASL_SSL" : without_secret));
  if (!authority.empty()) settings["ssl.ca.location"] = authority;
  settings["ssl.endpoint.identification.algorithm"] = "https";
  if (!endpoint.secret) return;
  settings["sasl.mechanisms"] = endpoint.option("SASL_MECHANISM", "PLAIN");
  settings["sasl.username"] = login.user;
  settings["sasl.password"] = login.password;
}

}  // namespace

Client::Client(const Login& login, rd_kafka_type_t type, Settings settings, std::stop_token stop)
    : stop_(std::move(stop)), topic_name_(login.endpoint.option("TOPIC")) {
  settings["bootstrap.servers"] = login.endpoint.option("BROKERS");
  settings["client.id"] = "firn";
  settings["enable.metrics.push"] = "false";
  settings["socket.keepalive.enable"] = "true";
  settings["socket.nagle.disable"] = "true";
  add_security(login, settings);

  constexpr std::size_t kLongestProblem = 512;
  std::array<char, kLongestProblem> problem{};
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> configuration(rd_kafka_conf_new());
  for (const auto& [name, value] : settings) {
    if (rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), problem.data(), problem.size()) !=
        RD_KAFKA_CONF_OK)
      throw failure(problem.data());
  }
  rd_kafka_conf_set_opaque(configuration.get(), this);
  rd_kafka_conf_set_error_cb(configuration.get(), note_error);
  rd_kafka_conf_set_log_cb(configuration.get(), nullptr);
  handle_.reset(rd_kafka_new(type, configuration.get(), problem.data(), problem.size()));
  if (!handle_) throw failure(problem.data());
  // The handle now owns the configuration.
  std::ignore = configuration.release();
  topic_.reset(rd_kafka_topic_new(handle(), topic_name_.c_str(), nullptr));
  if (!topic_) throw failure(rd_kafka_err2str(rd_kafka_last_error()));
}

Error Client::failure(std::string_view what) const {
  return {errc::kConnectorFailed, fmt::format("Kafka, topic {}: {}", topic_name_, what)};
}

void Client::note_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* client) {
  Client& self = *static_cast<Client*>(client);
  const std::scoped_lock lock(self.mutex_);
  const bool are_all_down = code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
  // The reason ends with how long the attempt took, which would make each failure look like a new one.
  const std::string_view text(reason);
  if (!are_all_down || self.last_error_.empty()) self.last_error_ = text.substr(0, text.rfind(" (after "));
  self.is_cut_off_ |= are_all_down || code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__FATAL;
}

void Client::check_health() {
  if (stop_.stop_requested()) throw cancelled_error();
  rd_kafka_poll(handle(), 0);
  const std::scoped_lock lock(mutex_);
  if (is_cut_off_) throw failure(last_error_);
}

void Client::call(const std::function<rd_kafka_resp_err_t(int)>& request, std::chrono::seconds patience) {
  // A request that times out is sent anew, so each is given twice as long as the last.
  constexpr int kFirstTimeoutMs = 250;
  constexpr int kLongestTimeoutMs = 4000;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (int timeout = kFirstTimeoutMs;; timeout = std::min(2 * timeout, kLongestTimeoutMs)) {
    const rd_kafka_resp_err_t outcome = request(timeout);
    if (outcome == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    check_health();
    const bool is_waiting = outcome == RD_KAFKA_RESP_ERR__TIMED_OUT || outcome == RD_KAFKA_RESP_ERR__TRANSPORT;
    if (!is_waiting) throw failure(rd_kafka_err2str(outcome));
    if (std::chrono::steady_clock::now() < deadline) continue;
    const std::scoped_lock lock(mutex_);
    throw failure(fmt::format("no answer within {} seconds. {}", patience.count(), last_error_));
  }
}

int Client::partition_count() {
  int count = 0;
  const auto ask = [&](int timeout) {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t outcome = rd_kafka_metadata(handle(), 0, topic(), &answer, timeout);
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
    if (outcome != RD_KAFKA_RESP_ERR_NO_ERROR) return outcome;
    if (metadata->topic_cnt != 1) return RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    count = metadata->topics->partition_cnt;
    return metadata->topics->err;
  };
  call(ask, kUsualPatience);
  return count;
}

Watermarks Client::watermarks(int partition) {
  Watermarks marks;
  const auto ask = [&](int timeout) {
    return rd_kafka_query_watermark_offsets(handle(), topic_name_.c_str(), partition, &marks.low, &marks.high, timeout);
  };
  call(ask, kUsualPatience);
  return marks;
}

}  // namespace firn::connectors::kafka
