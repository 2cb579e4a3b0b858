#include "server/http/listener.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <istream>

#include "base/error.h"
#include "base/strings.h"
#include "server/http/http_parser.h"
#include "server/http/log.h"

namespace firn::server {
namespace {

using IoOutcome = net::Channel::Outcome;

constexpr std::size_t kMostConnections = 1024;
constexpr std::chrono::minutes kLongestIdle{10};
constexpr std::chrono::seconds kLinger{5};

bool send_stream(net::Channel& channel, std::istream& stream, std::size_t bytes, std::chrono::seconds patience) {
  std::string piece;
  for (std::size_t left = bytes; left > 0; left -= piece.size()) {
    piece.resize(std::min(left, std::size_t{1} << 18U));
    if (!stream.read(piece.data(), std::ssize(piece)) || channel.write(piece, patience) != IoOutcome::Done)
      return false;
  }
  return true;
}

bool send_response(net::Channel& channel, const HttpResponse& response, bool keep_alive, bool with_body,
                   std::chrono::seconds patience) {
  constexpr std::size_t kSmallBody = std::size_t{64} << 10U;
  const std::string usual_reason = response.status < 300 ? "OK" : "Error";
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
      "X-Content-Type-Options: nosniff\r\nConnection: {}\r\n",
      response.status, response.reason.empty() ? usual_reason : response.reason, response.content_type,
      response.body.size() + response.stream_bytes, keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  head += "\r\n";
  std::string_view body = with_body ? std::string_view(response.body) : "";
  if (body.size() <= kSmallBody) head += std::exchange(body, {});
  return channel.write(head, patience) == IoOutcome::Done && channel.write(body, patience) == IoOutcome::Done &&
         (!with_body || !response.stream || send_stream(channel, *response.stream, response.stream_bytes, patience));
}

std::string head_of_take_over(const HttpResponse& response) {
  if (const auto upgrade = response.headers.find("Upgrade"); upgrade != response.headers.end())
    return fmt::format("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: {}\r\n\r\n",
                       upgrade->second);
  // X-Accel-Buffering asks a reverse proxy to pass on each piece as it comes.
  return fmt::format(
      "HTTP/1.1 200 OK\r\nContent-Type: {}\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
      "X-Accel-Buffering: no\r\nConnection: close\r\n\r\n",
      response.content_type);
}

}  // namespace

Listener::Listener(net::Descriptor socket, net::TlsContext tls, Routes& routes, std::chrono::seconds timeout)
    : socket_(std::move(socket)),
      tls_(std::move(tls)),
      routes_(routes),
      timeout_(timeout),
      stopping_(eventfd(0, EFD_CLOEXEC)),
      connections_(kMostConnections) {
  if (stopping_.get() < 0) throw std::system_error(errno, std::generic_category(), "cannot make an event");
  // OpenSSL writes to sockets that the client may have closed.
  if (tls_) std::ignore = std::signal(SIGPIPE, SIG_IGN);
  acceptor_ = std::jthread([this] { accept_all(); });
}

Listener::~Listener() { eventfd_write(stopping_.get(), 1); }

void Listener::accept_all() {
  constexpr std::chrono::milliseconds kPause{50};
  for (;;) {
    std::array<pollfd, 2> waits{{{socket_.get(), POLLIN, 0}, {stopping_.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (waits[1].revents != 0) return;
    const auto client =
        std::make_shared<net::Descriptor>(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (client->get() < 0) {
      if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(kPause);
    } else if (!connections_.start([this, client] { converse(std::move(*client)); })) {
      log_line("connection refused: too many are open");
    }
  }
}

void Listener::converse(net::Descriptor socket) {
  try {
    const HttpRequest blank{.peer = net::peer_of(socket), .secure = tls_ != nullptr};
    net::Channel channel(std::move(socket), tls_, stopping_.get());
    std::string pending;
    for (std::chrono::seconds idle = timeout_;; idle = kLongestIdle) {
      if (pending.empty() && channel.read(pending, net::SteadyClock::now() + idle) != IoOutcome::Done) return;
      pollfd stop{stopping_.get(), POLLIN, 0};
      if (poll(&stop, 1, 0) > 0 || !exchange(channel, pending, blank)) return;
    }
  } catch (const std::exception& failure) {
    log_line(fmt::format("connection failed: {}", failure.what()));
  }
}

bool Listener::exchange(net::Channel& channel, std::string& pending, HttpRequest request) {
  const net::Deadline deadline = net::SteadyClock::now() + timeout_;
  const auto read_more = [&] {
    const bool may_take_long = request.sink && request.sink->may_take_long();
    const IoOutcome outcome = channel.read(pending, may_take_long ? net::SteadyClock::now() + timeout_ : deadline);
    if (outcome == IoOutcome::TimedOut) {
      throw Refusal(408, fmt::format("The request did not arrive within {} seconds.", timeout_.count()));
    }
    return outcome == IoOutcome::Done;
  };
  HttpParser parser;
  HttpResponse response;
  bool whole = false;
  try {
    while (!parser.take_head(pending, request)) {
      if (!read_more()) return false;
    }
    const std::size_t limit = routes_.admit(request);
    bool awaits_leave = same_ignoring_case(request.header("expect"), "100-continue");
    while (!parser.take_body(pending, request, limit)) {
      if (std::exchange(awaits_leave, false)) channel.write("HTTP/1.1 100 Continue\r\n\r\n", timeout_);
      if (!read_more()) return false;
    }
    whole = true;
    response = routes_.serve(request);
  } catch (const Refusal& refusal) {
    response = routes_.refuse(request, refusal);
  } catch (const Error& error) {
    // The cause may be a full disk under an upload. If the connection were dropped instead, a driver would try again
    // and never learn why.
    response = routes_.refuse(request, {422, error.what()});
  }
  if (response.take_over) {
    if (channel.write(head_of_take_over(response), timeout_) == IoOutcome::Done) response.take_over(channel);
    return false;
  }
  const bool keep_alive = whole && parser.keeps_alive();
  const bool sent = send_response(channel, response, keep_alive, request.method != "HEAD", timeout_);
  if (!whole) channel.linger(net::SteadyClock::now() + kLinger);
  return sent && keep_alive;
}

}  // namespace firn::server
