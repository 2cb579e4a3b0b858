#include "server/tail_route.h"

#include <fmt/core.h>

#include <utility>

#include "net/socket.h"
#include "server/http/log.h"
#include "server/tail_events.h"

namespace firn::server {
namespace {

/// The reader's login and connection are checked this often while nothing is committed.
constexpr std::chrono::milliseconds kTailCheck{500};
constexpr std::chrono::seconds kHeartbeat{15};
/// A reader that takes nothing for this long is cut off, and can resume.
constexpr std::chrono::minutes kLongestStall{10};
constexpr std::size_t kEventBufferBytes = std::size_t{64} << 10U;

class EventStream {
 public:
  EventStream(Services& services, const HttpRequest& request, const std::string& position)
      : services_(services),
        closing_(services.closing.get_token()),
        once_(request.parameter("once") == "true"),
        connection_(services.instance, request.identity,
                    {request.parameter("database"), request.parameter("schema"), request.parameter("warehouse"),
                     request.parameter("role")},
                    {}, ""),
        tail_(connection_.session.state(), request.parameter("table"), position) {}

  void serve(net::Channel& channel) {
    try {
      follow(channel);
      if (once_) pending_ += "event: end\ndata: {\"event\":\"end\"}\n\n";
    } catch (const Error& error) {
      // A client that loses its server tries again by itself, which it must not do after an error.
      if (error.code() == errc::kCancelled) return;
      pending_ += fmt::format("event: error\ndata: {}\n\n", error_event(error));
    }
    channel.write(pending_, kLongestStall);
  }

 private:
  /// Returns only if the request asked for one batch. Throws the error of cancellation when either side goes away.
  void follow(net::Channel& channel) {
    for (net::Deadline last_sent = net::SteadyClock::now();;) {
      const std::optional<session::TailBatch> batch = tail_.next(once_ ? Duration{} : kTailCheck, {closing_});
      require_session();
      if (batch) {
        write_events(tail_, *batch, [&](std::string_view name, const std::string& json) {
          if (name == "commit") pending_ += fmt::format("id: {}\n", batch->position);
          pending_ += fmt::format("event: {}\ndata: {}\n\n", name, json);
          if (pending_.size() > kEventBufferBytes) flush(channel);
        });
      } else if (std::string ignored; channel.read(ignored, net::SteadyClock::now() + std::chrono::milliseconds(1)) ==
                                          net::Channel::Outcome::Closed &&
                                      !once_) {
        throw cancelled_error();
      } else if (net::SteadyClock::now() > last_sent + kHeartbeat) {
        pending_ = ":\n\n";
      }
      if (once_) return;
      if (!pending_.empty()) last_sent = net::SteadyClock::now();
      flush(channel);
    }
  }

  /// A tail that was opened with a session's token lasts no longer than that token.
  void require_session() {
    const std::string& token = connection_.identity.session_token;
    if (token.empty()) return;
    if (const Connections::Found found = services_.find_session(token); found.connection && !found.expired) return;
    pending_.clear();
    throw Error(errc::kSessionGone, "The session has ended, or its token has expired. Log in again, and resume.");
  }

  void flush(net::Channel& channel) {
    require_session();
    if (closing_.stop_requested() ||
        channel.write(std::exchange(pending_, {}), kLongestStall) != net::Channel::Outcome::Done)
      throw cancelled_error();
  }

  Services& services_;
  std::stop_token closing_;
  bool once_;
  Connection connection_;
  session::Tail tail_;
  std::string pending_;
};

}  // namespace

HttpResponse serve_tail(Services& services, const HttpRequest& request) {
  if (request.method != "GET") throw Refusal(405, "This path does not take that method.");
  if (request.parameter("table").empty()) throw Refusal(400, "The request needs a table, as in ?table=NAME.");
  // A client that reconnects repeats its URL, so the header is the later position.
  const std::string resumed = request.header("last-event-id");
  try {
    const auto stream =
        std::make_shared<EventStream>(services, request, resumed.empty() ? request.parameter("from") : resumed);
    return {.content_type = "text/event-stream; charset=utf-8",
            .take_over = [stream](net::Channel& channel) { stream->serve(channel); }};
  } catch (const Error& error) {
    log_line(fmt::format("tail for {} refused: {}", request.peer, error.code().text()));
    return {422, error_event(error)};
  }
}

}  // namespace firn::server
