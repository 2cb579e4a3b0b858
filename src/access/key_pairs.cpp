#include "access/key_pairs.h"

#include <fmt/core.h>
#include <jwt/jwt.hpp>
#include <openssl/sha.h>
#include <openssl/x509.h>
#include <re2/re2.h>

#include <memory>

#include "base/base64.h"

namespace firn::access {
namespace {

constexpr int kLeastRsaBits = 2048;
constexpr std::size_t kLongestJwt = 4096;
/// As in Snowflake, a JWT lasts an hour at most, whatever its expiry says.
constexpr double kLongestJwtSeconds = 3600;
/// This is how far the client's clock may be ahead of the server's.
constexpr double kSkewSeconds = 60;

/// Returns the key's DER encoding, of which clients take their digest. Returns nothing if the key is invalid or too
/// weak.
std::optional<std::string> der_of(std::string_view public_key) {
  static const RE2 kArmour("-----(BEGIN|END) PUBLIC KEY-----");
  std::string body(public_key);
  RE2::GlobalReplace(&body, kArmour, "");
  const std::string bytes = base64_decode(body).value_or("");
  const auto* next = reinterpret_cast<const unsigned char*>(bytes.data());
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(d2i_PUBKEY(nullptr, &next, std::ssize(bytes)),
                                                                EVP_PKEY_free);
  if (!key) return std::nullopt;
  const int kind = EVP_PKEY_get_base_id(key.get());
  if (kind != EVP_PKEY_EC && (kind != EVP_PKEY_RSA || EVP_PKEY_get_bits(key.get()) < kLeastRsaBits))
    return std::nullopt;
  return bytes.substr(0, static_cast<std::size_t>(reinterpret_cast<const char*>(next) - bytes.data()));
}

std::string digest_of(const std::string& der) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(der.data()), der.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return "SHA256:" + base64_encode(digest);
}

std::string pem_of(const std::string& der) {
  constexpr std::size_t kLineLength = 64;
  const std::string body = base64_encode(der);
  std::string pem = "-----BEGIN PUBLIC KEY-----\n";
  for (std::size_t i = 0; i < body.size(); i += kLineLength) pem += body.substr(i, kLineLength) + '\n';
  return pem + "-----END PUBLIC KEY-----\n";
}

/// None of these algorithms takes a shared secret, for which a public key could be passed off.
template <class... Checks>
jwt::jwt_payload decode_jwt(const std::string& token, Checks&&... checks) {
  return jwt::decode(token, jwt::params::algorithms({"RS256", "RS384", "RS512", "ES256", "ES384", "ES512"}),
                     std::forward<Checks>(checks)...)
      .payload();
}

/// Snowflake takes a time in seconds or in milliseconds.
double seconds_claimed(const jwt::jwt_payload& claims, const char* name) {
  constexpr double kLeastMilliseconds = 1e11;
  const auto time = claims.create_json_obj().at(name).get<double>();
  return time < kLeastMilliseconds ? time : time / 1000;
}

Error invalid_jwt(std::string_view why) { return {errc::kInvalidJwt, fmt::format("JWT token is invalid. {}", why)}; }

}  // namespace

std::optional<std::string> fingerprint_of(std::string_view public_key) {
  const std::optional<std::string> der = der_of(public_key);
  return der ? std::optional(digest_of(*der)) : std::nullopt;
}

std::string subject_of_jwt(const std::string& jwt, Instant now) {
  // The library's Base64 decoder is safe only on its own alphabet.
  static const RE2 kShape(R"([\w-]+=*\.[\w-]+=*\.[\w-]+=*)");
  if (jwt.size() > kLongestJwt || !RE2::FullMatch(jwt, kShape)) throw invalid_jwt("It is not a signed JWT.");
  std::string subject;
  double issued = 0;
  double expires = 0;
  try {
    const jwt::jwt_payload claims = decode_jwt(jwt, jwt::params::verify(false));
    subject = claims.create_json_obj().at("sub").get<std::string>();
    issued = seconds_claimed(claims, "iat");
    expires = seconds_claimed(claims, "exp");
  } catch (const std::exception&) {
    throw invalid_jwt("It needs the claims iss, sub, iat and exp.");
  }
  const double seconds = std::chrono::duration<double>(now.time_since_epoch()).count();
  if (issued > seconds + kSkewSeconds) throw invalid_jwt("It was issued in the future. Check the client's clock.");
  if (std::min(expires, issued + kLongestJwtSeconds) < seconds) throw invalid_jwt("It has expired.");
  // The account's name comes first. Firn has one account, and takes any name for it.
  const std::size_t dot = subject.find('.');
  if (dot == std::string::npos) throw invalid_jwt("Its subject must be ACCOUNT.USER.");
  return subject.substr(dot + 1);
}

bool is_signed_with(const std::string& jwt, std::string_view public_key) {
  const std::optional<std::string> der = der_of(public_key);
  if (!der) return false;
  try {
    const std::string pem = pem_of(*der);
    const jwt::jwt_payload claims = decode_jwt(jwt, jwt::params::secret(pem));
    const auto claim = [&](const char* name) { return claims.create_json_obj().at(name).get<std::string>(); };
    return claim("iss") == claim("sub") + '.' + digest_of(*der);
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace firn::access
