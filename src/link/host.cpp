#include "cli/link/host.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "cli/link/guest_console.h"
#include "cli/local_worker.h"
#include "server/log.h"
#include "server/services.h"

namespace firn::cli::link {
namespace {

using net::SteadyClock;

constexpr std::chrono::seconds kLongestGreeting{60};
constexpr std::chrono::seconds kTurningAway{3};
/// How often a guest's login is checked, so that a session whose login has ended does not keep its locks.
constexpr std::chrono::milliseconds kLoginCheck{500};

/// These options belong to the process that holds the directory, and change results.
void check_options(const Opening& opening, session::Instance& instance) {
  const auto lacks = [](std::string_view option) {
    return Error(errc::kInvalidValue,
                 fmt::format("This command would go through a running Firn, which was not started with {}. Start that "
                             "one with it, or leave it out here.",
                             option));
  };
  if (opening.strict && !instance.strict()) throw lacks("--strict");
  if (!opening.engine.empty() && !instance.store().engine().is_at(opening.engine)) throw lacks("this --engine");
  const Clock& clock = instance.store().clock();
  if (opening.clock && !clock.is_manual()) throw lacks("--clock");
  if (opening.clock && clock.now() < Instant(Duration(*opening.clock))) throw lacks("so late a --clock");
  for (const auto& [url, folder] : opening.mapped_urls) {
    const auto own = instance.mapped_urls().find(url);
    if (own == instance.mapped_urls().end() || own->second != folder) throw lacks("this --map-url for " + url);
  }
}

}  // namespace

/// One guest's stay. Its own thread receives, so that it hears of a cancellation while another works.
class Host::Visit {
 public:
  Visit(Host& host, net::Channel& channel, server::Identity identity)
      : host_(host), identity_(std::move(identity)), link_(channel) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): the message that it sends is never a variant without a value.
  ~Visit() {
    thread_.request_stop();
    if (console_) console_->hang_up();
    thread_ = {};
    worker_.reset();
    link_.send(Goodbye{});
    const std::scoped_lock lock(host_.mutex_);
    if (seat_) host_.seats_.erase(*seat_);
  }

  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  void run(std::optional<std::chrono::seconds> longest_idle) {
    std::optional<Message> first = link_.receive(SteadyClock::now() + kLongestGreeting);
    auto* opening = first ? std::get_if<Opening>(&*first) : nullptr;
    if (opening == nullptr || !take_seat()) return;
    opening->context.login = identity_.login;
    finish([&] { return open(*opening); });
    for (net::Deadline last_active = SteadyClock::now(); worker_;) {
      std::optional<Message> message =
          link_.receive(longest_idle ? SteadyClock::now() + kLoginCheck : net::Deadline::max());
      if (message ? !handle(*message) : link_.is_closed() || !server::is_current(host_.instance_, identity_)) return;
      if (message || busy_) last_active = SteadyClock::now();
      if (longest_idle && last_active + *longest_idle < SteadyClock::now()) return;
    }
  }

 private:
  bool take_seat() {
    const std::scoped_lock lock(host_.mutex_);
    if (host_.closed_ || SteadyClock::now() < host_.turns_away_until_) return false;
    seat_ = host_.seats_.emplace(host_.seats_.end());
    return true;
  }

  Answer open(const Opening& opening) {
    check_options(opening, host_.instance_);
    console_ = std::make_shared<GuestConsole>(link_, opening.shows_progress);
    if (opening.memory_limit_bytes != 0 && opening.memory_limit_bytes != host_.instance_.memory_limit_bytes())
      console_->note("This command goes through a running Firn, whose own --memory-limit applies.\n");
    worker_.emplace(host_.instance_, opening, console_, false);
    return {};
  }

  /// Returns whether the visit goes on.
  bool handle(Message& message) {
    if (auto* work = std::get_if<Work>(&message)) return start(std::move(*work));
    if (auto* reply = std::get_if<Reply>(&message)) {
      console_->deliver(std::move(*reply));
      return true;
    }
    thread_.request_stop();
    return std::holds_alternative<Cancel>(message);
  }

  bool start(Work work) {
    if (!server::is_current(host_.instance_, identity_) || busy_.exchange(true)) return false;
    {
      const std::scoped_lock lock(host_.mutex_);
      if (host_.closed_) return false;
      (*seat_)->busy = true;
    }
    thread_ = std::jthread([this, work = std::move(work)](const std::stop_token& stop) {
      console_->begin(stop);
      finish([&] { return perform(work); });
    });
    return true;
  }

  Answer perform(const Work& work) {
    try {
      return worker_->perform(work);
    } catch (const Error& error) {
      const auto* statement = std::get_if<RunStatement>(&work);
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
    if (worker_) finished.standing = worker_->standing();
    {
      const std::scoped_lock lock(host_.mutex_);
      **seat_ = {false, finished.standing.replaceable, SteadyClock::now()};
    }
    busy_ = false;
    link_.send(finished);
  }

  Host& host_;
  server::Identity identity_;
  Link link_;
  std::optional<std::list<Seat>::iterator> seat_;
  std::shared_ptr<GuestConsole> console_;
  std::optional<LocalWorker> worker_;
  std::atomic<bool> busy_{false};
  std::jthread thread_;
};

Host::Host(session::Instance& instance, const std::filesystem::path& directory, bool logs)
    : instance_(instance), logs_(logs) {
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

server::HttpResponse Host::welcome(const server::HttpRequest& request,
                                   std::optional<std::chrono::seconds> longest_idle) {
  if (request.header("upgrade") != kProtocol) {
    throw server::Refusal(426, "The running Firn is of another version (" FIRN_VERSION "). Use the same for both.");
  }
  return {.headers = {{"Upgrade", std::string(kProtocol)}},
          .take_over = [this, identity = request.identity, longest_idle](net::Channel& channel) {
            Visit(*this, channel, identity).run(longest_idle);
          }};
}

server::HttpResponse Host::refuse(const server::HttpRequest& /*request*/, const server::Refusal& refusal) {
  return server::refuse_sql_api(refusal);
}

bool Host::try_to_close() {
  const net::Deadline now = SteadyClock::now();
  const std::scoped_lock lock(mutex_);
  if (!turns_away_until_) turns_away_until_ = now + kTurningAway;
  closed_ = closed_ || std::ranges::all_of(seats_, [&](const Seat& seat) {
              return !seat.busy && seat.replaceable && seat.last_active + kPause < now;
            });
  return closed_;
}

}  // namespace firn::cli::link
