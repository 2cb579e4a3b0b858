#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/http.h"
#include "session/instance.h"

namespace firn::session {
class Instance;
}  // namespace firn::session

namespace firn::server {

/// Where the command line connects.
inline constexpr std::string_view kCommandPath = "/firn/command";

struct ServerOptions {
  /// A numeric address, or `localhost`.
  std::string host = "127.0.0.1";
  /// Zero takes any that is free.
  int port = 8085;
  std::filesystem::path tls_certificate, tls_key;
  /// Lets an address other than loopback go without TLS.
  bool tls_waived = false;
  /// The names by which clients know the server, besides `localhost` and its addresses.
  std::vector<std::string> host_names;
  /// Seconds of idleness after which a session ends.
  int session_timeout = 4 * 3600;
  /// Seconds that a request has to arrive.
  int request_timeout = 60;
  /// Answers a request at kCommandPath, whose sender has logged in. May be empty.
  std::function<HttpResponse(const HttpRequest&)> serve_command;
};

/// Serves Snowflake's driver protocol and SQL API, the console and the metrics, for as long as it lives. The instance
/// must outlive it.
class Server {
 public:
  /// Throws if it may not or cannot listen.
  Server(session::Instance& instance, const ServerOptions& options);
  /// Cancels what is running, and rolls back every session.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] std::string url() const;
  /// Whether any login is accepted.
  [[nodiscard]] bool is_open() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace firn::server
