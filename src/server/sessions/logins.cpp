#include "server/sessions/logins.h"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <algorithm>

#include "access/authentication.h"
#include "access/credentials.h"
#include "access/key_pairs.h"
#include "base/strings.h"
#include "sql/secrets.h"

namespace firn::server {
namespace {

constexpr int kFreeFailures = 3;
constexpr std::chrono::milliseconds kFirstDelay{250};
constexpr int kMostDoublings = 5;
constexpr std::chrono::seconds kLongestWait{30};
constexpr std::chrono::minutes kMemory{15};
/// Few passwords are checked at once, since each check takes tens of megabytes.
constexpr int kMostChecks = 4;
constexpr std::chrono::minutes kTicketLife{5};
constexpr std::size_t kLongestName = 255;

using execution::Login;

Error wrong_password() { return {errc::kWrongPassword, "Incorrect username or password was specified."}; }

/// A token's sessions do not share results with the user's others, which may have more roles, or a new token's secret.
Identity identity_of(Login login) {
  std::string owner = fmt::format("user {}", raw(login.user));
  if (login.method == Login::Method::AccessToken) owner += fmt::format(" by a token for role {}", raw(login.role));
  return {std::move(login), std::move(owner)};
}

/// Returns the login name that a JWT claims, or an empty text if the JWT is not valid.
std::string claimed_name(const std::string& jwt) {
  try {
    return access::subject_of_jwt(jwt, SystemClock().now());
  } catch (const Error&) {
    return "";
  }
}

const char* factor_of(const Credentials& credentials) {
  if (credentials.kind == Credentials::Kind::Unsupported) return "";
  if (credentials.kind == Credentials::Kind::Jwt) return "RSA_KEYPAIR";
  const bool is_token =
      credentials.kind == Credentials::Kind::AccessToken || credentials.secret.starts_with(sql::kAccessTokenPrefix);
  return is_token ? "PROGRAMMATIC_ACCESS_TOKEN" : "PASSWORD";
}

Login check_jwt(const catalog::Catalog& catalog, const std::string& login_name, const std::string& jwt) {
  // The client's clock is the real one, whatever --clock says.
  const std::string name = access::subject_of_jwt(jwt, SystemClock().now());
  const catalog::User* user = access::user_with_login_name(catalog, name);
  if (!login_name.empty() && access::user_with_login_name(catalog, login_name) != user) user = nullptr;
  if (auto login = access::log_in_by_key(user, jwt)) return *std::move(login);
  throw Error(errc::kInvalidJwt,
              "JWT token is invalid. The user is unknown or disabled, or the key is not one of that user's. DESC USER "
              "shows their fingerprints.");
}

}  // namespace

bool Logins::is_open() const { return on_loopback_ && !access::requires_login(*instance_.store().catalog()); }

bool Logins::is_open_to(const catalog::Catalog& catalog, const std::string& login_name) const {
  if (!on_loopback_ || access::requires_login(catalog)) return false;
  const catalog::User* user = access::user_with_login_name(catalog, login_name);
  return user == nullptr || !access::has_credential(*user);
}

Identity Logins::check(const Credentials& credentials, const ClientReport& client) {
  introspection::LoginRecord record{
      .client_address = client.address, .client_type = client.type, .client_version = client.version};
  try {
    Identity identity = identify(credentials);
    record.user_id = identity.login.user;
    record.user = identity.login.user_name;
    if (identity.login.method != Login::Method::Anonymous) record.factor = factor_of(credentials);
    instance_.usage().logins.add(record);
    return identity;
  } catch (const Error& error) {
    const catalog::CatalogRef catalog = instance_.store().catalog();
    if (const catalog::User* user = access::user_with_login_name(*catalog, credentials.login_name)) {
      record.user_id = user->id;
      record.user = user->name;
    }
    record.factor = factor_of(credentials);
    record.error_number = error.code().number;
    record.error = error.what();
    instance_.usage().logins.add(std::move(record));
    throw;
  }
}

Identity Logins::identify(const Credentials& credentials) {
  using Kind = Credentials::Kind;
  const catalog::CatalogRef catalog = instance_.store().catalog();
  const bool is_token = credentials.secret.starts_with(sql::kAccessTokenPrefix);
  const bool names_itself = credentials.kind == Kind::Jwt && credentials.login_name.empty();
  const std::string name(
      utf8::prefix(names_itself ? claimed_name(credentials.secret) : credentials.login_name, kLongestName));
  if (!is_token && is_open_to(*catalog, name))
    return {{.method = Login::Method::Anonymous, .id = instance_.new_session_id()}, "open " + utf8::upper(name)};

  if (credentials.kind == Kind::Password && !is_token) return identity_of(check_password(*catalog, credentials));
  if (credentials.kind == Kind::Ticket) {
    const Login login = redeem_ticket(credentials.secret);
    if (credentials.new_password.empty() || !access::is_current(*catalog, login, instance_.store().now()))
      throw wrong_password();
    return identity_of(replace_password(login, credentials.new_password));
  }
  if (credentials.kind == Kind::Unsupported) {
    throw Error(errc::kWrongPassword,
                "Firn takes a password, a key pair or a programmatic access token, and no other authenticator.");
  }
  // Keys and tokens cannot be guessed, so these logins never wait.
  std::optional<Login> login =
      credentials.kind == Kind::Jwt
          ? check_jwt(*catalog, credentials.login_name, credentials.secret)
          : access::log_in_by_token(*catalog, credentials.login_name, credentials.secret, instance_.store().now());
  if (!login) throw Error(errc::kInvalidAccessToken, "Programmatic access token is invalid.");
  login->id = instance_.new_session_id();
  return identity_of(*std::move(login));
}

Login Logins::check_password(const catalog::Catalog& catalog, const Credentials& credentials) {
  const catalog::User* user = access::user_with_login_name(catalog, credentials.login_name);
  // The key has the user's id, so that a new user does not wait for the failures of an earlier one with that name.
  const std::string key = fmt::format("{} {}", user != nullptr ? raw(user->id) : 0,
                                      utf8::upper(utf8::prefix(credentials.login_name, kLongestName)));
  if (!await_turn(key)) throw wrong_password();
  std::optional<Login> login;
  try {
    login = access::log_in_by_password(user, credentials.secret);
  } catch (...) {
    end_turn(key, false);
    throw;
  }
  end_turn(key, login.has_value());
  if (!login) throw wrong_password();
  login->id = instance_.new_session_id();
  // The password may have been changed during the wait.
  if (!access::is_current(*instance_.store().catalog(), *login, instance_.store().now())) throw wrong_password();
  return user->must_change_password ? replace_password(*login, credentials.new_password) : *login;
}

Login Logins::replace_password(const Login& login, const std::string& password) {
  if (password.empty()) {
    const std::string secret = new_secret();
    const std::scoped_lock lock(mutex_);
    tickets_[login.user] = {secret, login, net::SteadyClock::now() + kTicketLife};
    throw PasswordExpired(secret);
  }
  const catalog::CatalogRef catalog = instance_.store().catalog();
  const bool is_old = access::log_in_by_password(catalog->get<catalog::User>(login.user), password).has_value();
  if (is_old || password.starts_with(sql::kAccessTokenPrefix))
    throw Error(errc::kPasswordExpired,
                "The new password must differ from the old one, and cannot be an access token.");
  if (auto replaced = access::replace_expired_password(instance_.store(), login, password)) return *std::move(replaced);
  throw wrong_password();
}

Login Logins::redeem_ticket(const std::string& secret) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(tickets_, [&](const auto& entry) { return entry.second.secret == secret; });
  if (found == tickets_.end() || found->second.expiry < net::SteadyClock::now()) throw wrong_password();
  return tickets_.extract(found).mapped().login;
}

bool Logins::await_turn(const std::string& name) {
  const net::Deadline last = net::SteadyClock::now() + kLongestWait;
  std::unique_lock lock(mutex_);
  for (net::Deadline now = net::SteadyClock::now(); now < last && !stopped_; now = net::SteadyClock::now()) {
    const auto found = attempts_.find(name);
    const Attempts known = found == attempts_.end() ? Attempts{} : found->second;
    if (!known.checking && known.next <= now && checking_ < kMostChecks) {
      attempts_[name].checking = true;
      ++checking_;
      return true;
    }
    turn_ended_.wait_until(lock, known.next > now ? std::min(known.next, last) : last);
  }
  return false;
}

void Logins::end_turn(const std::string& name, bool succeeded) {
  const net::Deadline now = net::SteadyClock::now();
  const std::scoped_lock lock(mutex_);
  --checking_;
  const int failures = attempts_[name].failures + 1;
  const int doublings = std::min(failures - kFreeFailures, kMostDoublings);
  attempts_[name] = {failures, false, doublings < 0 ? now : now + (kFirstDelay * (1 << doublings))};
  if (succeeded) attempts_.erase(name);
  std::erase_if(attempts_,
                [&](const auto& entry) { return !entry.second.checking && entry.second.next + kMemory < now; });
  turn_ended_.notify_all();
}

void Logins::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  turn_ended_.notify_all();
}

bool is_current(session::Instance& instance, const Identity& identity) {
  return access::is_current(*instance.store().catalog(), identity.login, instance.store().now());
}

std::string new_secret() {
  constexpr int kBytes = 32;
  std::string bytes(kBytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), kBytes) != 1) {
    throw Error(errc::kResource, "The system gave no random numbers.");
  }
  return hex_encode(bytes);
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace firn::server
