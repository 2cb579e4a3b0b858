// The server's readers of HTTP, gzip, messages and bindings. The input is a request, or the body of one.
#include "execution/binds/values.h"
#include "server/http/gzip.h"
#include "server/http/http_parser.h"
#include "server/http/messages.h"
#include "target.h"

namespace firn::fuzz {
namespace {

constexpr std::size_t kMostBodyBytes = 2000;

template <class Action>
void attempt_request(const Action& action) {
  try {
    attempt(action);
  } catch (const server::Refusal& refusal) {
    require(refusal.status >= 400 && refusal.status != 500, "a refusal blames the request");
  }
}

void read_body(std::string_view body) {
  attempt_request([&] { server::read_login(body); });
  attempt_request([&] { execution::first_values(server::read_message(body).bindings); });
  attempt_request([&] { server::gunzip(body, kMostBodyBytes); });
}

void read_request(std::string_view bytes) {
  const std::size_t piece = 1 + (bytes.size() % 64);
  server::HttpParser parser;
  server::HttpRequest request;
  std::string pending;
  const auto receive = [&] {
    const std::string_view next = bytes.substr(0, piece);
    bytes.remove_prefix(next.size());
    pending += next;
    return !next.empty();
  };
  while (!parser.take_head(pending, request)) {
    if (!receive()) return;
  }
  while (!parser.take_body(pending, request, kMostBodyBytes)) {
    if (!receive()) return;
  }
  require(request.body.size() <= kMostBodyBytes, "a body keeps to its limit");
  read_body(request.body);
}

void read(std::string_view bytes) {
  attempt_request([&] { read_request(bytes); });
  read_body(bytes);
}

}  // namespace
}  // namespace firn::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  firn::fuzz::read(firn::fuzz::as_text(data, size));
  return 0;
}
