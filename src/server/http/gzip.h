// Gzip for the bodies of requests and responses.
#pragma once

#include <string>
#include <string_view>

#include "server/http/http.h"

namespace firn::server {

/// Throws Refusal if the request has any other Content-Encoding.
bool is_gzipped(const HttpRequest& request);
/// Inflates a body piece by piece. The returned function throws Refusal where the input is not gzip.
Pieces inflated(Pieces packed);
/// Inflates a body, but stops once it has more than `limit` bytes. Throws Refusal if the input is not gzip.
std::string gunzip(std::string_view packed, std::size_t limit);
std::string gzip(std::string_view plain);

}  // namespace firn::server
