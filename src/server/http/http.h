// HTTP requests and responses, as plain data.
#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "execution/login.h"

namespace firn::net {
class Channel;
}  // namespace firn::net

namespace firn::server {

struct Identity {
  execution::Login login;
  /// Identifies who owns a statement. On an open server it comes from the login name that was given.
  std::string owner;
  /// The session's token, if that is all that the sender of a request gave.
  std::string session_token;
};

/// Gives a text piece by piece, and an empty piece at its end. Each lasts until the next call.
using Pieces = std::function<std::string_view()>;

/// Takes a body piece by piece, just as it was sent.
class BodySink {
 public:
  virtual ~BodySink() = default;
  virtual void write(std::string_view bytes) = 0;
  /// Routes::serve calls this, since the body is whole by then.
  virtual void finish() = 0;
  /// Whether the body may take any time to arrive, so long as it keeps coming.
  [[nodiscard]] virtual bool may_take_long() const { return true; }
};

struct HttpRequest {
  std::string method, path;
  std::map<std::string, std::string> query;
  /// The names of the headers are in lower case.
  std::map<std::string, std::string> headers;
  /// The body is already inflated, if it was gzipped.
  std::string body;
  /// The client's numeric address, which is empty on a Unix socket.
  std::string peer;
  bool secure = false;
  /// The sender, if Routes::admit has identified one.
  Identity identity;
  /// If Routes::admit sets a sink, the body goes there and not into `body`.
  std::shared_ptr<BodySink> sink;

  /// These two return an empty text for a name that the request lacks.
  [[nodiscard]] std::string header(const std::string& name) const { return find(headers, name); }
  [[nodiscard]] std::string parameter(const std::string& name) const { return find(query, name); }

 private:
  static std::string find(const std::map<std::string, std::string>& values, const std::string& name) {
    const auto found = values.find(name);
    return found == values.end() ? "" : found->second;
  }
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers;
  /// If this is set, it serves the connection until that closes: in the protocol of an Upgrade header, or else by
  /// writing a body of any length.
  std::function<void(net::Channel&)> take_over;
  /// If this is not null, its contents are sent after `body`.
  std::shared_ptr<std::istream> stream;
  std::size_t stream_bytes = 0;
  /// The reason phrase of the status line. Some drivers show nothing else about a failed upload.
  std::string reason;
};

/// Thrown for a request that is refused before anything runs.
struct Refusal : std::runtime_error {
  Refusal(int http_status, const std::string& message) : std::runtime_error(message), status(http_status) {}
  int status;
};

/// The handlers that a listener serves. They are called from many threads at once.
class Routes {
 public:
  virtual ~Routes() = default;
  /// Sees a request before its body is read, and returns the most bytes that the body may have. May throw Refusal.
  virtual std::size_t admit(HttpRequest& head) = 0;
  /// Answers a request whose body has arrived. It may throw Refusal.
  virtual HttpResponse serve(const HttpRequest& request) = 0;
  /// Returns the reply to a refused request. `request` has only the parts that could be read.
  virtual HttpResponse refuse(const HttpRequest& request, const Refusal& refusal) = 0;
};

}  // namespace firn::server
