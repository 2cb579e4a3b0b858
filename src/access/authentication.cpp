#include "access/authentication.h"

#include <sodium.h>

#include <algorithm>
#include <array>

#include "access/key_pairs.h"
#include "base/strings.h"
#include "catalog/access.h"
#include "sql/secrets.h"

namespace firn::access {

using namespace execution;

namespace {

using catalog::AccessToken;
using catalog::User;

/// Returns the user's public keys, as they were given.
std::vector<std::string> public_keys_of(const User& user) {
  std::vector<std::string> keys;
  for (const char* property : kPublicKeyProperties) {
    if (const auto found = user.properties.find(property); found != user.properties.end())
      keys.push_back(found->second);
  }
  return keys;
}

bool is_usable(const AccessToken& token, Instant now) { return !token.disabled && now < token.expires_at; }

/// Firn 0.1 let a user be renamed to the empty name, which a session takes to mean the local command line.
bool is_enabled(const User* user) { return user != nullptr && !user->disabled && !user->name.empty(); }

bool has_usable_token(const catalog::Catalog& catalog, const User& user, const std::string& hash, Instant now) {
  const auto token = std::ranges::find(user.tokens, hash, &AccessToken::secret_hash);
  if (token == user.tokens.end() || !is_usable(*token, now)) return false;
  if (token->role == ObjectId{}) return true;
  const auto* role = catalog.get<catalog::Role>(token->role);
  return role != nullptr && catalog::Access(catalog, role_names(user.roles)).has_role(role->name);
}

Login login_of(const User& user, Login::Method method, std::string credential = "") {
  return {.method = method,
          .user = user.id,
          .user_name = user.name,
          .password_hash = user.password_hash,
          .credential = std::move(credential)};
}

}  // namespace

Error session_gone() {
  return {errc::kSessionGone, "Session no longer exists. New login required to access the service."};
}

bool requires_login(const catalog::Catalog& catalog) {
  if (const std::optional<bool> decided = account_of(catalog).requires_login) return *decided;
  return std::ranges::any_of(catalog.all<User>(), [](const User* user) { return has_credential(*user); });
}

bool has_credential(const User& user) {
  return !user.password_hash.empty() || !public_keys_of(user).empty() || !user.tokens.empty();
}

bool can_log_in(const User& user, Instant now) {
  const auto is_general = [&](const AccessToken& token) { return is_usable(token, now) && token.role == ObjectId{}; };
  return is_enabled(&user) && ((!user.password_hash.empty() && !is_service(user)) || !public_keys_of(user).empty() ||
                               std::ranges::any_of(user.tokens, is_general));
}

bool is_service(const User& user) {
  const auto type = user.properties.find("TYPE");
  return type != user.properties.end() && same_ignoring_case(type->second, "SERVICE");
}

const User* user_with_login_name(const catalog::Catalog& catalog, std::string_view login_name) {
  // Drivers put the name in upper case for a JWT, beyond ASCII too.
  const std::string wanted = utf8::upper(login_name);
  const User* found = nullptr;
  for (const User* user : catalog.all<User>()) {
    if (same_ignoring_case(user->login_name, login_name)) return user;
    if (found == nullptr && utf8::upper(user->login_name) == wanted) found = user;
  }
  return found;
}

bool is_current(const catalog::Catalog& catalog, const Login& login, Instant now) {
  if (login.method == Login::Method::Local) return true;
  if (login.method == Login::Method::Anonymous)
    return account_of(catalog).closed_by == login.id || !requires_login(catalog);
  const auto* user = catalog.get<User>(login.user);
  if (!is_enabled(user) || user->name != login.user_name) return false;
  if (user->password_hash != login.password_hash && user->password_set_by != login.id) return false;
  if (login.method == Login::Method::Password) return !is_service(*user);
  if (login.method == Login::Method::AccessToken) return has_usable_token(catalog, *user, login.credential, now);
  return std::ranges::count(public_keys_of(*user), login.credential) > 0;
}

std::optional<Login> log_in_by_password(const User* user, std::string_view password) {
  if (user == nullptr || user->password_hash.empty() || sodium_init() < 0) {
    hash_password(password);
    return std::nullopt;
  }
  const bool right = crypto_pwhash_str_verify(user->password_hash.c_str(), password.data(), password.size()) == 0;
  if (!right || !is_enabled(user) || is_service(*user)) return std::nullopt;
  return login_of(*user, Login::Method::Password);
}

std::optional<Login> log_in_by_key(const User* user, const std::string& jwt) {
  if (!is_enabled(user)) return std::nullopt;
  for (const std::string& key : public_keys_of(*user)) {
    if (is_signed_with(jwt, key)) return login_of(*user, Login::Method::KeyPair, key);
  }
  return std::nullopt;
}

std::optional<Login> log_in_by_token(const catalog::Catalog& catalog, std::string_view login_name,
                                     std::string_view secret, Instant now) {
  const std::string hash = hash_token(secret);
  for (const User* user : catalog.all<User>()) {
    if (!is_enabled(user) || !has_usable_token(catalog, *user, hash, now)) continue;
    if (!login_name.empty() && user_with_login_name(catalog, login_name) != user) break;
    Login login = login_of(*user, Login::Method::AccessToken, hash);
    login.role = std::ranges::find(user->tokens, hash, &AccessToken::secret_hash)->role;
    return login;
  }
  return std::nullopt;
}

std::string hash_password(std::string_view password) {
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (sodium_init() < 0 ||
      crypto_pwhash_str(hash.data(), password.data(), password.size(), crypto_pwhash_OPSLIMIT_INTERACTIVE,
                        crypto_pwhash_MEMLIMIT_INTERACTIVE) != 0) {
    throw Error(errc::kResource, "There is too little memory to hash a password.");
  }
  return hash.data();
}

std::string hash_token(std::string_view secret) {
  std::string hash(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(hash.data()),
                     reinterpret_cast<const unsigned char*>(secret.data()), secret.size());
  return hex_encode(hash);
}

std::string new_token_secret() {
  constexpr std::size_t kBytes = 32;
  if (sodium_init() < 0) throw Error(errc::kResource, "The system gave no random numbers.");
  std::string bytes(kBytes, '\0');
  randombytes_buf(bytes.data(), bytes.size());
  return std::string(sql::kAccessTokenPrefix) + ascii_lower(hex_encode(bytes));
}

}  // namespace firn::access
