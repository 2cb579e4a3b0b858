// Boost.Beast is slow to compile, so no header includes it.
#include "server/http/http_parser.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>

#include <limits>

#include "base/percent_encoding.h"
#include "base/strings.h"
#include "server/http/gzip.h"

namespace firn::server {
namespace {

namespace http = boost::beast::http;

std::string text_of(boost::beast::string_view view) { return {view.data(), view.size()}; }

std::string url_text(std::string_view text, char plus = ' ') {
  std::string plain = percent_decoded(text, plus);
  if (!utf8::is_valid(plain)) throw Refusal(400, "The URL is not valid UTF-8.");
  return plain;
}

void read_target(std::string_view target, HttpRequest& request) {
  const std::size_t mark = target.find('?');
  request.path = url_text(target.substr(0, mark), '+');
  if (mark == std::string_view::npos) return;
  for (const std::string_view pair : split_text(target.substr(mark + 1), "&")) {
    const std::size_t equals = pair.find('=');
    if (equals != std::string_view::npos) {
      request.query[url_text(pair.substr(0, equals))] = url_text(pair.substr(equals + 1));
    }
  }
}

Refusal too_large(std::size_t limit) {
  return {413, fmt::format("The request's body is larger than the limit of {} MiB.", limit >> 20U)};
}

}  // namespace

struct HttpParser::Beast {
  /// Returns whether it used any bytes.
  bool put(std::string& pending) {
    if (pending.empty()) return false;
    boost::beast::error_code error;
    const std::size_t used = parser.put(boost::asio::const_buffer(pending.data(), pending.size()), error);
    pending.erase(0, used);
    const bool starved = error == http::error::need_more;
    if (error == http::error::header_limit || (starved && pending.size() > kMostHeadBytes)) {
      throw Refusal(431, fmt::format("The request's headers are larger than {} KiB.", kMostHeadBytes >> 10U));
    }
    if (error && !starved) throw Refusal(400, fmt::format("The request is not valid HTTP: {}.", error.message()));
    return used > 0;
  }

  http::request_parser<http::string_body> parser;
  /// The number of the body's bytes that have gone to a sink.
  std::size_t sunk = 0;
};

HttpParser::HttpParser() : beast_(std::make_unique<Beast>()) {
  beast_->parser.header_limit(kMostHeadBytes);
  beast_->parser.body_limit(std::numeric_limits<std::uint64_t>::max());
}

HttpParser::~HttpParser() = default;

bool HttpParser::take_head(std::string& pending, HttpRequest& request) {
  while (!beast_->parser.is_header_done()) {
    if (!beast_->put(pending)) return false;
  }
  const auto& message = beast_->parser.get();
  request.method = text_of(message.method_string());
  read_target(text_of(message.target()), request);
  for (const auto& field : message) {
    std::string& value = request.headers[ascii_lower(text_of(field.name_string()))];
    value += (value.empty() ? "" : ", ") + text_of(field.value());
  }
  return true;
}

bool HttpParser::take_body(std::string& pending, HttpRequest& request, std::size_t limit) {
  auto& parser = beast_->parser;
  if (parser.content_length().value_or(0) > limit) throw too_large(limit);
  while (!parser.is_done()) {
    const bool advanced = beast_->put(pending);
    std::string& body = parser.get().body();
    if (beast_->sunk + body.size() > limit) throw too_large(limit);
    if (request.sink) {
      beast_->sunk += body.size();
      request.sink->write(std::string(std::move(body)));
      body.clear();
    }
    if (!advanced) return false;
  }
  request.body = std::move(parser.get().body());
  if (request.body.empty() || !is_gzipped(request)) return true;
  request.body = gunzip(request.body, limit);
  if (request.body.size() > limit) throw too_large(limit);
  return true;
}

bool HttpParser::keeps_alive() const { return beast_->parser.keep_alive(); }

}  // namespace firn::server
