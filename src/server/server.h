#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/http/http.h"
#include "session/instance.h"

namespace firn::session {
class Instance;
}  // namespace firn::session

namespace firn::server {

/// The path at which the command line opens its link.
inline constexpr std::string_view kCommandPath = "/firn/command";

struct ServerOptions {
  /// A numeric address, or `localhost`.
  std::string host = "127.0.0.1";
  /// Port zero takes any port that is free.
  int port = 8085;
  std::filesystem::path tls_certificate, tls_key;
  /// Lets an address other than loopback go without TLS.
  bool tls_waived = false;
  /// The names by which clients know the server, besides `localhost` and its addresses.
  std::vector<std::string> host_names;
  /// A session ends after this many seconds of idleness.
  int session_timeout = 4 * 3600;
  /// A request must arrive within this many seconds.
  int request_timeout = 60;
  /// Answers a request at kCommandPath, whose sender has logged in. It may be empty.
  std::function<HttpResponse(const HttpRequest&)> serve_command;
};

/// Serves Snowflake's driver protocol and SQL API, the console and the metrics, for as long as it lives. The instance
/// must outlive it.
class Server {
 public:
  /// Throws if the server may not or cannot listen.
  Server(session::Instance& instance, const ServerOptions& options);
  /// Cancels what is running, and rolls back every session.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] std::string url() const;
  /// Whether the server is open, which means that it accepts any login.
  [[nodiscard]] bool is_open() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace firn::server
