// Users' public keys, and the JSON Web Tokens with which clients prove that they hold the private halves.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/error.h"

namespace firn::access {

/// A user has two keys, so that one can be replaced while the other is in use.
inline constexpr std::array kPublicKeyProperties{"RSA_PUBLIC_KEY", "RSA_PUBLIC_KEY_2"};

/// Returns `SHA256:` and the key's digest in Base64. The key is in PEM form, with or without its first and last lines.
/// Returns nothing unless it is an RSA key of at least 2,048 bits, or an elliptic-curve key.
std::optional<std::string> fingerprint_of(std::string_view public_key);

/// Returns the login name that a JWT claims, without checking its signature. Throws errc::kInvalidJwt, with the reason,
/// if the JWT is malformed or is not valid at this time.
std::string subject_of_jwt(const std::string& jwt, Instant now);
/// Whether the JWT's issuer names this key, and its signature is by the private half.
bool is_signed_with(const std::string& jwt, std::string_view public_key);

}  // namespace firn::access
