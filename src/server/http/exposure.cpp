#include "server/http/exposure.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/in.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace firn::server {
namespace {

bool is_address(const std::string& text) {
  in6_addr bytes{};
  return inet_pton(AF_INET, text.c_str(), &bytes) == 1 || inet_pton(AF_INET6, text.c_str(), &bytes) == 1;
}

/// Returns the Host header without its port and brackets.
std::string host_name(const HttpRequest& request) {
  std::string host = ascii_lower(request.header("host"));
  if (const std::size_t end = host.find_last_not_of("0123456789"); end != std::string::npos && host[end] == ':') {
    host.resize(end);
  }
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

bool is_local_name(const std::string& name) { return name == "localhost" || is_loopback(name); }

}  // namespace

bool is_loopback(const std::string& address) {
  in6_addr six{};
  if (inet_pton(AF_INET6, address.c_str(), &six) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&six) || (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == IN_LOOPBACKNET);
  }
  return is_address(address) && address.starts_with("127.");
}

void check_exposure(const Exposure& exposure) {
  if (is_loopback(exposure.address)) return;
  if (!is_address(exposure.address)) {
    throw Error(errc::kInvalidValue, fmt::format("'{}' is not an IP address.", exposure.address));
  }
  if (!exposure.requires_login) {
    throw Error(errc::kInvalidValue,
                fmt::format("To listen on {}, a user needs a password, a key or a token. Run CREATE USER name "
                            "PASSWORD = '...' first, with `firn sql` or in the file of --init; or ALTER ACCOUNT SET "
                            "REQUIRE_LOGIN = TRUE, if the server was opened on purpose.",
                            exposure.address));
  }
  if (!exposure.has_tls && !exposure.tls_waived) {
    throw Error(errc::kInvalidValue,
                fmt::format("To listen on {}, give --tls-cert and --tls-key; or --no-tls, if passwords may cross this "
                            "network unencrypted.",
                            exposure.address));
  }
}

void check_host_and_origin(const HttpRequest& request, bool on_loopback, const std::vector<std::string>& names) {
  const std::string name = host_name(request);
  const bool known = is_local_name(name) || (!on_loopback && is_address(name)) ||
                     std::ranges::any_of(names, [&](const std::string& own) { return same_ignoring_case(own, name); });
  if (!known) throw Refusal(403, "The Host header does not name this server. --allow-host adds a name.");
  if (request.headers.contains("origin") && !same_ignoring_case(request.header("origin"), base_url(request))) {
    throw Refusal(403, "Requests from web pages of another origin are refused.");
  }
}

std::string base_url(const HttpRequest& request) {
  const bool secure = request.secure || request.header("x-forwarded-proto") == "https";
  return (secure ? "https://" : "http://") + request.header("host");
}

bool is_local(const HttpRequest& request) {
  return is_loopback(request.peer) && is_local_name(host_name(request)) &&
         !request.headers.contains("x-forwarded-for") && !request.headers.contains("forwarded");
}

}  // namespace firn::server
