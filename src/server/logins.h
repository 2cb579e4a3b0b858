#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "net/socket.h"
#include "server/http.h"
#include "session/instance.h"

namespace firn::server {

inline constexpr std::string_view kPasswordExpiredText =
    "Specified password has expired. Choose a new one in the web console, or with `firn sql --url URL --user NAME`.";
/// Has the new password, in Base64, beside Basic authorization with the expired one.
inline constexpr const char* kNewPasswordHeader = "x-firn-new-password";

/// The refusal of a password that is right but must be changed.
class PasswordExpired : public Error {
 public:
  explicit PasswordExpired(std::string ticket)
      : Error(errc::kPasswordExpired, std::string(kPasswordExpiredText)), ticket_(std::move(ticket)) {}
  /// It stands for the old password, once and briefly, in the login that gives the new one. The Python connector sends
  /// this back, and not the password.
  [[nodiscard]] const std::string& ticket() const { return ticket_; }

 private:
  std::string ticket_;
};

/// What a client offers as proof of who it is.
struct Credentials {
  enum class Kind : std::uint8_t {
    Password,  ///< Or the secret of an access token in its place.
    Jwt,
    AccessToken,
    Ticket,  ///< That of a PasswordExpired.
    Unsupported
  };
  Kind kind = Kind::Password;
  /// It may be empty with a JWT or an access token, each of which tells whose it is.
  std::string login_name;
  std::string secret;
  /// It counts only if the user must change the password.
  std::string new_password;
};

/// Decides who a client is. Safe to call from any thread.
class Logins {
 public:
  Logins(session::Instance& instance, bool on_loopback) : instance_(instance), on_loopback_(on_loopback) {}

  /// Whether any login is accepted.
  [[nodiscard]] bool is_open() const;
  /// Throws an Error if the login is refused. After repeated wrong passwords under a name, it first waits.
  Identity check(const Credentials& credentials);
  /// Refuses those that are waiting, and all later ones.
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
  /// Whether the server is open, and no credential guards this name.
  [[nodiscard]] bool is_open_to(const catalog::Catalog& catalog, const std::string& login_name) const;
  execution::Login check_password(const catalog::Catalog& catalog, const Credentials& credentials);
  /// Without a new password, it throws PasswordExpired.
  execution::Login replace_password(const execution::Login& login, const std::string& password);
  execution::Login redeem_ticket(const std::string& secret);
  /// One attempt under a name runs at a time, so that many at once gain nothing.
  bool await_turn(const std::string& name);
  void end_turn(const std::string& name, bool succeeded);

  session::Instance& instance_;
  bool on_loopback_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::map<std::string, Attempts> attempts_;
  /// The latest of each user.
  std::map<ObjectId, Ticket> tickets_;
  int checking_ = 0;
  bool stopped_ = false;
};

/// Whether its login still holds.
bool is_current(session::Instance& instance, const Identity& identity);

/// 256 random bits, in hex.
std::string new_secret();
/// In a time that does not depend on where they differ.
bool same_secret(std::string_view a, std::string_view b);

}  // namespace firn::server
