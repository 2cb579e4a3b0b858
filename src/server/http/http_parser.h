#pragma once

#include <memory>
#include <string>

#include "server/http/http.h"

namespace firn::server {

inline constexpr std::size_t kMostHeadBytes = std::size_t{16} << 10U;

/// Reads one request from bytes that arrive in pieces. Each `take` removes from `pending` what it has used, returns
/// whether its part is complete, and throws Refusal if that is malformed or too large.
class HttpParser {
 public:
  HttpParser();
  ~HttpParser();
  HttpParser(const HttpParser&) = delete;
  HttpParser& operator=(const HttpParser&) = delete;

  bool take_head(std::string& pending, HttpRequest& request);
  bool take_body(std::string& pending, HttpRequest& request, std::size_t limit);
  [[nodiscard]] bool keeps_alive() const;

 private:
  struct Beast;
  std::unique_ptr<Beast> beast_;
};

}  // namespace firn::server
