// Pure functions that decide who may reach the server.
#pragma once

#include <string>
#include <vector>

#include "server/http/http.h"

namespace firn::server {

/// `address` must be numeric.
bool is_loopback(const std::string& address);

struct Exposure {
  std::string address;
  bool requires_login = false;
  bool has_tls = false;
  bool tls_waived = false;
};
/// Throws unless a server may listen with these settings.
void check_exposure(const Exposure& exposure);

/// Throws Refusal if a web page may have sent the request: from another origin, or under a name that its owner has
/// pointed at this machine. `names` are those that the server has besides `localhost` and its addresses.
void check_host_and_origin(const HttpRequest& request, bool on_loopback, const std::vector<std::string>& names);

/// Returns the scheme, host and port by which the client knows the server.
std::string base_url(const HttpRequest& request);
/// Whether the client is on this machine, with no proxy between.
bool is_local(const HttpRequest& request);

}  // namespace firn::server
