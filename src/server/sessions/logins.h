// Authenticates the server's clients.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "net/socket.h"
#include "server/http/http.h"
#include "session/instance.h"

namespace firn::server {

inline constexpr std::string_view kPasswordExpiredText =
    "Specified password has expired. Choose a new one in the web console, or with `firn sql --url URL --user NAME`.";
/// This header carries a new password in Base64, while Basic authorization carries the expired one.
inline constexpr const char* kNewPasswordHeader = "x-firn-new-password";

/// The refusal of a password that is right but must be changed.
class PasswordExpired : public Error {
 public:
  explicit PasswordExpired(std::string ticket)
      : Error(errc::kPasswordExpired, std::string(kPasswordExpiredText)), ticket_(std::move(ticket)) {}
  /// The ticket stands for the old password, once and briefly, in the login that gives the new one. The Python
  /// connector sends it back in place of the password.
  [[nodiscard]] const std::string& ticket() const { return ticket_; }

 private:
  std::string ticket_;
};

/// What a client offers as proof of who it is.
struct Credentials {
  enum class Kind : std::uint8_t {
    Password,  ///< The secret is a password, or an access token in its place.
    Jwt,
    AccessToken,
    Ticket,  ///< The secret is the ticket of a PasswordExpired.
    Unsupported
  };
  Kind kind = Kind::Password;
  /// The name may be empty with a JWT or an access token, since these identify their user.
  std::string login_name;
  std::string secret;
  /// This is used only if the user must change the password.
  std::string new_password;
};

/// Where a login comes from, and what the client says that it is.
struct ClientReport {
  std::string address, type, version;
};

/// Decides who a client is. Safe to call from any thread.
class Logins {
 public:
  Logins(session::Instance& instance, bool on_loopback) : instance_(instance), on_loopback_(on_loopback) {}

  /// Whether the server is open, which means that it accepts any login.
  [[nodiscard]] bool is_open() const;
  /// Throws an Error if the login is refused. After repeated wrong passwords under a name, it first waits.
  /// Either way, the attempt goes into the login history.
  Identity check(const Credentials& credentials, const ClientReport& client);
  /// Refuses the logins that are waiting, and all later ones.
  void stop();

 private:
  struct Attempts {
    int failures = 0;
    bool checking = false;
    net::Deadline next;
  };
  struct Ticket {
    std::string secret;
    execution::Login login;
    net::Deadline expiry;
  };
  Identity identify(const Credentials& credentials);
  /// Whether the server is open, and no credential guards this name.
  [[nodiscard]] bool is_open_to(const catalog::Catalog& catalog, const std::string& login_name) const;
  execution::Login check_password(const catalog::Catalog& catalog, const Credentials& credentials);
  /// Sets a user's new password. Throws PasswordExpired if none is given.
  execution::Login replace_password(const execution::Login& login, const std::string& password);
  execution::Login redeem_ticket(const std::string& secret);
  /// Only one attempt under a name runs at a time, so that parallel guessing gains nothing.
  bool await_turn(const std::string& name);
  void end_turn(const std::string& name, bool succeeded);

  session::Instance& instance_;
  bool on_loopback_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::map<std::string, Attempts> attempts_;
  /// Each user's latest ticket.
  std::map<ObjectId, Ticket> tickets_;
  int checking_ = 0;
  bool stopped_ = false;
};

/// Whether the identity's login is still valid.
bool is_current(session::Instance& instance, const Identity& identity);

/// Returns 256 random bits, in hex.
std::string new_secret();
/// Compares two secrets in a time that does not depend on where they differ.
bool same_secret(std::string_view a, std::string_view b);

}  // namespace firn::server
