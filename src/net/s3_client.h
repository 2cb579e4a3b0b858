// Signed requests to one bucket of S3, or of a service that speaks its protocol.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "net/http_client.h"

namespace firn::net {

struct S3Address {
  /// Without an endpoint, the bucket is Amazon's, under `domain`.
  std::optional<Url> endpoint;
  std::string domain = "amazonaws.com";
  std::string bucket, region;
  /// Without a key, requests are anonymous.
  std::string key_id, secret_key, token;
};

struct S3Request {
  std::string_view method;
  std::string key;
  std::map<std::string, std::string> query;
  std::string_view body;
  RequestOptions options;
};

/// S3 refused a request for a reason that will not pass by itself.
struct S3Refusal : Error {
  S3Refusal(const std::string& message, std::string s3_code)
      : Error(errc::kResource, message), reason(std::move(s3_code)) {}
  /// S3's code for the error, such as `NoSuchKey`.
  std::string reason;
};

/// Calls `visit` with the path and text of each element, as it ends. A path leaves out the root: `Contents/Key`.
/// Returns the root's name, or an empty string if the document is not well formed.
std::string visit_xml(std::string_view xml, const std::function<void(std::string_view, std::string&)>& visit);

/// Safe to call from any thread.
class S3Client {
 public:
  /// `label` is the bucket's URL, for errors.
  S3Client(S3Address address, std::string label, std::stop_token stop);

  /// Returns a successful reply. After a failure that may pass, it waits and tries again a few times, so the request
  /// must be safe to repeat. `prepare` may change the request before each attempt.
  Reply send(S3Request request, const std::function<void(S3Request&)>& prepare = {}) const;
  /// Sends a request once, even after a stop, and ignores its outcome.
  void send_to_clean_up(const S3Request& request) const noexcept;
  [[nodiscard]] const S3Address& address() const { return address_; }
  [[nodiscard]] const std::string& label() const { return label_; }

 private:
  [[nodiscard]] Url url_of(const S3Request& request, const std::string& region) const;
  Reply send_once(HttpClient& client, const S3Request& request, const std::stop_token& stop) const;
  Reply send_pooled(const S3Request& request) const;
  /// Takes the bucket's region from a refusal, and returns whether that is news.
  bool learn_region(const std::string& region) const;

  S3Address address_;
  std::string label_;
  std::stop_token stop_;
  mutable std::mutex mutex_;
  mutable std::string region_;
  mutable std::vector<std::unique_ptr<HttpClient>> idle_;
};

/// Whether the text could be the name of a region, and so is safe in a host's name and in a signature's scope.
bool is_region_name(const std::string& text);

}  // namespace firn::net
