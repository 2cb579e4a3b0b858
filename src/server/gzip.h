#pragma once

#include <string>
#include <string_view>

#include "server/http.h"

namespace firn::server {

/// Throws Refusal if the request has any other Content-Encoding.
bool is_gzipped(const HttpRequest& request);
/// The pieces throw Refusal where the input is not gzip.
Pieces inflated(Pieces packed);
/// Stops once it has more than `limit` bytes. Throws Refusal if the input is not gzip.
std::string gunzip(std::string_view packed, std::size_t limit);
std::string gzip(std::string_view plain);

}  // namespace firn::server
