#include "link/host.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "link/guest_console.h"
#include "server/drivers/sql_api.h"
#include "server/http/log.h"
#include "server/http/threads.h"

namespace firn::link {
namespace {

using net::SteadyClock;

constexpr std::chrono::seconds kLongestGreeting{60};
constexpr std::chrono::seconds kRefusalPeriod{3};
/// A guest's login is checked this often, so that a session whose login has ended does not keep its locks.
constexpr std::chrono::milliseconds kLoginCheck{500};

/// Throws if the guest expects an option that this process lacks. These options apply to the whole process, and change
/// results.
void check_options(const SessionOptions& session_options, session::Instance& instance) {
  const auto lacks = [](std::string_view option) {
    return Error(errc::kInvalidValue,
                 fmt::format("This command would go through a running Firn, which was not started with {}. Start that "
                             "one with it, or leave it out here.",
                             option));
  };
  if (session_options.strict && !instance.strict()) throw lacks("--strict");
  if (!session_options.engine.empty() && !instance.store().engine().is_at(session_options.engine))
    throw lacks("this --engine");
  const Clock& clock = instance.store().clock();
  if (session_options.clock && !clock.is_manual()) throw lacks("--clock");
  if (session_options.clock && clock.now() < Instant(Duration(*session_options.clock)))
    throw lacks("so late a --clock");
  for (const auto& [url, folder] : session_options.mapped_urls) {
    const auto own = instance.mapped_urls().find(url);
    if (own == instance.mapped_urls().end() || own->second != folder) throw lacks("this --map-url for " + url);
  }
}

}  // namespace

/// Serves one guest. The connection's thread receives while another carries out the request, so that a cancellation is
/// seen at once.
class Host::GuestSession {
 public:
  GuestSession(Host& host, net::Channel& channel, server::Identity identity)
      : host_(host), identity_(std::move(identity)), link_(channel) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): the message that it sends is never a variant without a value.
  ~GuestSession() {
    stop_.request_stop();
    if (console_) console_->hang_up();
    thread_.wait();
    worker_.reset();
    link_.send(Goodbye{});
    const std::scoped_lock lock(host_.mutex_);
    if (state_) host_.guests_.erase(*state_);
  }

  GuestSession(const GuestSession&) = delete;
  GuestSession& operator=(const GuestSession&) = delete;

  void run(std::optional<std::chrono::seconds> longest_idle) {
    std::optional<Message> first = link_.receive(SteadyClock::now() + kLongestGreeting);
    auto* session_options = first ? std::get_if<SessionOptions>(&*first) : nullptr;
    if (session_options == nullptr || !register_guest()) return;
    session_options->context.login = identity_.login;
    finish([&] { return open(*session_options); });
    for (net::Deadline last_active = SteadyClock::now(); worker_;) {
      std::optional<Message> message =
          link_.receive(longest_idle ? SteadyClock::now() + kLoginCheck : net::Deadline::max());
      if (message ? !handle(*message) : link_.is_closed() || !server::is_current(host_.instance_, identity_)) return;
      if (message || busy_) last_active = SteadyClock::now();
      if (longest_idle && last_active + *longest_idle < SteadyClock::now()) return;
    }
  }

 private:
  bool register_guest() {
    const std::scoped_lock lock(host_.mutex_);
    if (host_.closed_ || SteadyClock::now() < host_.refuses_guests_until_) return false;
    state_ = host_.guests_.emplace(host_.guests_.end());
    return true;
  }

  Answer open(const SessionOptions& session_options) {
    check_options(session_options, host_.instance_);
    console_ = std::make_shared<GuestConsole>(link_, session_options.shows_progress, [&host = host_] {
      const std::scoped_lock lock(host.mutex_);
      return host.refuses_guests_until_.has_value();
    });
    if (session_options.memory_limit_bytes != 0 &&
        session_options.memory_limit_bytes != host_.instance_.memory_limit_bytes())
      console_->note("This command goes through a running Firn, whose own --memory-limit applies.\n");
    worker_ = host_.open_worker_(host_.instance_, session_options, console_);
    return {};
  }

  /// Returns whether the session goes on.
  bool handle(Message& message) {
    if (auto* request = std::get_if<Request>(&message)) return start(std::move(*request));
    if (auto* reply = std::get_if<Reply>(&message)) {
      console_->deliver(std::move(*reply));
      return true;
    }
    stop_.request_stop();
    return std::holds_alternative<Cancel>(message);
  }

  bool start(Request request) {
    if (!server::is_current(host_.instance_, identity_) || busy_.exchange(true)) return false;
    {
      const std::scoped_lock lock(host_.mutex_);
      if (host_.closed_) return false;
      (*state_)->busy = true;
    }
    thread_.wait();
    stop_ = {};
    return thread_.start([this, request = std::move(request), stop = stop_.get_token()] {
      console_->begin(stop);
      finish([&] { return perform(request); });
    });
  }

  Answer perform(const Request& request) {
    try {
      return worker_->perform(request);
    } catch (const Error& error) {
      const auto* statement = std::get_if<RunStatement>(&request);
      if (host_.logs_) server::log_failure("of a command", statement != nullptr ? statement->sql : "", error);
      throw;
    }
  }

  void finish(const std::function<Answer()>& action) {
    Finished finished;
    try {
      finished.answer = action();
    } catch (const Error& error) {
      finished.failure = Failure::of(error);
    } catch (const std::exception& failure) {
      finished.failure = Failure::of(internal_error(failure.what()));
    }
    if (worker_) finished.snapshot = worker_->snapshot();
    {
      const std::scoped_lock lock(host_.mutex_);
      **state_ = {false, finished.snapshot.replaceable, SteadyClock::now()};
    }
    busy_ = false;
    link_.send(finished);
  }

  Host& host_;
  server::Identity identity_;
  Link link_;
  std::optional<std::list<GuestState>::iterator> state_;
  std::shared_ptr<GuestConsole> console_;
  std::unique_ptr<Worker> worker_;
  std::atomic<bool> busy_{false};
  std::stop_source stop_;
  server::Threads thread_{1};
};

Host::Host(session::Instance& instance, const std::filesystem::path& directory, OpenWorker open_worker, bool logs)
    : instance_(instance), open_worker_(std::move(open_worker)), logs_(logs) {
  if (directory.empty()) return;
  net::Descriptor socket;
  try {
    socket = net::listen_at(directory / kSocketName);
  } catch (const Error&) {
    // Some file systems hold no sockets. Other commands then wait for the directory.
    return;
  }
  socket_ = directory / kSocketName;
  listener_.emplace(std::move(socket), nullptr, static_cast<Routes&>(*this), kLongestGreeting);
}

Host::~Host() {
  std::error_code ignored;
  if (listener_) std::filesystem::remove(socket_, ignored);
}

server::HttpResponse Host::accept_guest(const server::HttpRequest& request,
                                        std::optional<std::chrono::seconds> longest_idle) {
  if (request.header("upgrade") != kProtocol) {
    throw server::Refusal(426, "The running Firn is of another version (" FIRN_VERSION "). Use the same for both.");
  }
  return {.headers = {{"Upgrade", std::string(kProtocol)}},
          .take_over = [this, identity = request.identity, longest_idle](net::Channel& channel) {
            GuestSession(*this, channel, identity).run(longest_idle);
          }};
}

server::HttpResponse Host::refuse(const server::HttpRequest& /*request*/, const server::Refusal& refusal) {
  return server::refuse_sql_api(refusal);
}

bool Host::try_to_close() {
  const net::Deadline now = SteadyClock::now();
  const std::scoped_lock lock(mutex_);
  if (!refuses_guests_until_) refuses_guests_until_ = now + kRefusalPeriod;
  closed_ = closed_ || std::ranges::all_of(guests_, [&](const GuestState& guest) {
              return !guest.busy && guest.replaceable && guest.last_active + kPause < now;
            });
  return closed_;
}

}  // namespace firn::link
