// An HTTP client on libcurl.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/error.h"
#include "net/socket.h"

namespace firn::net {

struct Url {
  bool secure = false;
  /// The host and port as they were written.
  std::string authority;
  std::string host, port;
  /// The path and query, which may be empty.
  std::string target;

  /// Returns nothing unless the text is an http or https URL without a user.
  static std::optional<Url> parse(const std::string& text);
};

struct Reply {
  int status = 0;
  /// The names of the headers are in lower case.
  std::map<std::string, std::string> headers;
  std::string body;
};

/// The keys and scope of an AWS Signature Version 4.
struct AwsSigning {
  std::string key_id, secret_key, region, service;
};

struct RequestOptions {
  /// Whole lines, for this request alone.
  std::vector<std::string> headers;
  /// libcurl signs the path and query as they are written, so they must be in their canonical form.
  std::optional<AwsSigning> signing;
  /// If this is set, it takes the body of a successful reply piece by piece, with the reply's status. It may throw.
  std::function<void(int, std::string_view)> sink;
  /// Whether the request may be sent twice, as a GET may, and so can use the open connection.
  bool is_repeatable = false;
};

/// A request got no reply. If it may have arrived, the server may have acted on it.
struct NoReply : Error {
  NoReply(const std::string& why, bool maybe_sent) : Error(errc::kResource, why), may_have_arrived(maybe_sent) {}
  bool may_have_arrived;
};

/// Sends requests one after another, over one connection while it lasts. It contacts only the URL's host: it uses no
/// proxy and follows no redirect. Only a GET or a repeatable request is ever sent twice, when a reused connection turns
/// out to be closed.
class HttpClient {
 public:
  /// `headers` are whole lines, which go with every request. A server may be silent for as long as `patience`.
  HttpClient(std::string_view headers, std::chrono::seconds patience);
  ~HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  /// Throws NoReply if none comes, and another Error if it is stopped or the server's certificate is not trusted.
  Reply send(std::string_view method, const Url& url, std::string_view body, const std::stop_token& stop,
             const RequestOptions& options = {});

 private:
  struct Handles;
  class Transfer;

  std::unique_ptr<Handles> handles_;
  std::chrono::seconds patience_;
};

}  // namespace firn::net
