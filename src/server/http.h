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
  /// Tells whose a statement is. On an open server it comes from the name that was given.
  std::string owner;
};

/// Gives a text piece by piece, and an empty piece at its end. Each lasts until the next call.
using Pieces = std::function<std::string_view()>;

/// Takes a body piece by piece, just as it was sent.
class BodySink {
 public:
  virtual ~BodySink() = default;
  virtual void write(std::string_view bytes) = 0;
  /// For Routes::serve to call, since the body is whole by then.
  virtual void finish() = 0;
  /// Whether the body may take any time to arrive, so long as it keeps coming.
  [[nodiscard]] virtual bool may_take_long() const { return true; }
};

struct HttpRequest {
  std::string method, path;
  std::map<std::string, std::string> query;
  /// By their names in lower case.
  std::map<std::string, std::string> headers;
  /// Inflated, if it was gzipped.
  std::string body;
  /// The client's numeric address. Empty on a Unix socket.
  std::string peer;
  bool secure = false;
  /// Who sent it, if Routes::admit found out.
  Identity identity;
  /// Gets the body in place of `body`, if Routes::admit sets it.
  std::shared_ptr<BodySink> sink;

  /// Empty if there is none.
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
  /// If given, the connection changes to the protocol that the request asked for, and this speaks it to the end.
  std::function<void(net::Channel&)> take_over;
  /// Sent after `body`. May be null.
  std::shared_ptr<std::istream> stream;
  std::size_t stream_bytes = 0;
  /// Follows the status. Some drivers show nothing else of a failed upload.
  std::string reason;
};

/// A request that is refused before anything runs.
struct Refusal : std::runtime_error {
  Refusal(int http_status, const std::string& message) : std::runtime_error(message), status(http_status) {}
  int status;
};

/// What a listener serves. Called from many threads at once.
class Routes {
 public:
  virtual ~Routes() = default;
  /// Sees a request before its body is read, and returns the most bytes that the body may have. May throw Refusal.
  virtual std::size_t admit(HttpRequest& head) = 0;
  /// May throw Refusal.
  virtual HttpResponse serve(const HttpRequest& request) = 0;
  /// `request` has whatever could be read of it.
  virtual HttpResponse refuse(const HttpRequest& request, const Refusal& refusal) = 0;
};

}  // namespace firn::server
