// The sessions of drivers, and the tokens that identify them.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/http/messages.h"
#include "server/sessions/logins.h"
#include "session/session.h"

namespace firn::server {

/// A client's session. It rolls back when the last reference to it goes.
struct Connection {
  /// `start` has names as a user types them. Throws if any of them but the schema does not exist.
  Connection(session::Instance& instance, Identity who, const execution::SessionContext& start,
             const Fields& parameters, std::string driver);

  [[nodiscard]] bool is_python() const { return client.starts_with("Python") || client == "SnowflakeSQLAlchemy"; }
  void touch() { last_used = net::SteadyClock::now(); }

  Identity identity;
  /// The name and version that the driver gives for itself.
  std::string client, client_version;
  /// Whether the driver is version 5 or later of the Python connector, which was rewritten and behaves differently.
  bool is_python_5 = false;
  session::Session session;
  std::atomic<net::Deadline> last_used;
  /// The number of running statements. A session does not expire while it has one.
  std::atomic<int> running{0};
};
using ConnectionRef = std::shared_ptr<Connection>;

/// The sessions that drivers have logged in to, by their tokens. Safe to call from any thread.
class Connections {
 public:
  struct Tokens {
    std::string session, master;
  };
  struct Found {
    /// This is null if the token is unknown.
    ConnectionRef connection;
    bool expired = false;
  };

  /// A session ends when it has been idle for `timeout`.
  explicit Connections(std::chrono::seconds timeout) : timeout_(timeout) {}

  [[nodiscard]] std::chrono::seconds timeout() const { return timeout_; }
  /// Returns how long a session token lasts before it must be renewed.
  [[nodiscard]] std::chrono::seconds token_life() const;

  /// Throws if there are too many sessions.
  Tokens add(const ConnectionRef& connection);
  Found find(const std::string& session_token);
  /// Returns the connection and a new session token. The connection is null if the master token is unknown.
  std::pair<ConnectionRef, std::string> renew(const std::string& master_token);
  void remove(const Connection& connection);
  /// Returns how many sessions it removed.
  std::size_t remove_idle();
  [[nodiscard]] std::vector<ConnectionRef> all();

 private:
  struct Login {
    ConnectionRef connection;
    /// The latest few session tokens are kept, since a driver's threads may each renew.
    std::deque<std::string> tokens;
  };
  struct Token {
    std::string master;
    net::Deadline expiry;
  };
  std::string issue(const std::string& master);
  template <class Test>
  std::size_t remove_if(const Test& test);

  std::chrono::seconds timeout_;
  std::mutex mutex_;
  std::unordered_map<std::string, Login> logins_;
  std::unordered_map<std::string, Token> tokens_;
};

/// Returns the token of `Authorization: Snowflake Token="..."`, or an empty text for any other header.
std::string session_token(std::string_view authorization);

}  // namespace firn::server
