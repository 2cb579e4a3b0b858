#include "cli/attachment.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>

#include "cli/local_worker.h"
#include "cli/output.h"
#include "cli/server_claim.h"
#include "link/dial.h"
#include "link/host.h"
#include "storage/directory_in_use.h"

namespace firn::cli {
namespace {

using link::kPause;
using net::SteadyClock;
using namespace std::chrono_literals;

constexpr auto kRetry = 20ms;
constexpr auto kLook = 200ms;
/// This is long enough for the process that holds the directory to recover from a crash, or to write everything out as
/// it exits.
constexpr auto kLongestWait = 60s;

SessionOptions session_options_of(const Options& options) {
  const session::InstanceOptions& instance = options.instance;
  SessionOptions session_options{.context = options.context,
                                 .format = options.format,
                                 .shows_progress = isatty(STDERR_FILENO) != 0,
                                 .needs_scheduler = instance.schedule,
                                 .strict = instance.strict,
                                 .mapped_urls = instance.mapped_urls,
                                 .memory_limit_bytes = instance.memory_limit_bytes,
                                 .engine = instance.engine};
  if (instance.clock) session_options.clock = instance.clock->now().time_since_epoch().count();
  return session_options;
}

execution::SessionContext as_typed(const execution::SessionContext& stored) {
  const auto typed = [](const std::string& name) { return name.empty() ? name : catalog::display_name(name); };
  return {typed(stored.database), typed(stored.schema), typed(stored.warehouse), typed(stored.role)};
}

}  // namespace

Options for_looking(Options options) {
  options.instance.schedule = false;
  const std::filesystem::path& directory = options.instance.directory;
  if (options.url.empty() && !directory.empty() && !std::filesystem::exists(directory))
    throw Error(errc::kResource, fmt::format("The data directory '{}' does not exist.", directory.string()));
  return options;
}

void warn_if_ahead(session::Instance& instance, const session::InstanceOptions& options) {
  const auto ahead = std::chrono::floor<std::chrono::minutes>(instance.store().now() - SystemClock().now());
  if (options.clock || ahead < 1min) return;
  fmt::print(stderr,
             "Warning: the data directory's time is {} ahead of the system's, after --clock or a wrong system clock. "
             "Time never goes back in it, so CURRENT_TIMESTAMP is ahead too.\n",
             ahead < 48h ? count_text(ahead.count(), "minute") : count_text(ahead / 24h, "day"));
}

struct Attachment::OpenDirectory {
  explicit OpenDirectory(const session::InstanceOptions& options)
      : instance(options), host(instance, options.directory, open_guest_worker) {}

  session::Instance instance;
  link::Host host;
};

Attachment::Attachment(Options options) : options_(std::move(options)), session_options_(session_options_of(options_)) {
  try {
    attach(supervisor().stop_token());
  } catch (const Error&) {
    await_guests();
    throw;
  }
}

Attachment::~Attachment() {
  keeper_ = {};
  local_.reset();
  await_guests();
}

void Attachment::await_guests() {
  if (!directory_ || !supervisor().resume()) return;
  const net::Deadline start = SteadyClock::now();
  for (bool explained = false; !directory_->host.try_to_close() && !supervisor().interrupted();) {
    std::this_thread::sleep_for(kRetry);
    if (SteadyClock::now() - start > 2 * kPause && !std::exchange(explained, true))
      std::ignore = std::fputs("Waiting for other commands that use this data directory. Ctrl-C ends them.\n", stderr);
  }
}

bool Attachment::try_to_attach() {
  const std::filesystem::path& directory = options_.instance.directory;
  try {
    std::unique_ptr<net::Channel> channel;
    if (!options_.url.empty()) {
      channel = link::dial_url(options_.url, options_.user);
    } else if (!directory.empty()) {
      channel = link::dial_directory(directory);
    }
    if (channel) {
      remote_ = std::make_unique<link::RemoteWorker>(std::move(channel), session_options_, *console_);
      return true;
    }
    if (!directory.empty() && is_claimed_for_server(directory)) return false;
    directory_ = std::make_unique<OpenDirectory>(options_.instance);
  } catch (const link::HostClosed&) {
    if (!options_.url.empty()) throw SessionLost("The server closed the connection.");
    return false;
  } catch (const storage::DirectoryInUse&) {
    return false;
  }
  warn_if_ahead(directory_->instance, options_.instance);
  local_ = std::make_unique<LocalWorker>(directory_->instance, session_options_, console_, true);
  return true;
}

void Attachment::attach(const std::stop_token& stop) {
  for (const net::Deadline last = SteadyClock::now() + kLongestWait; !try_to_attach();) {
    if (stop.stop_requested()) throw cancelled_error();
    if (SteadyClock::now() > last) {
      throw Error(errc::kResource,
                  fmt::format("The data directory '{}' is in use by another Firn, which does not answer.",
                              options_.instance.directory.string()));
    }
    std::this_thread::sleep_for(kRetry);
  }
}

void Attachment::reattach(const std::stop_token& stop) {
  const SessionSnapshot last = worker().snapshot();
  remote_.reset();
  local_.reset();
  directory_.reset();
  if (!options_.url.empty() || !last.replaceable) {
    lost_.emplace(fmt::format("The Firn that this command went through has ended its session{}.",
                              last.in_transaction ? ", and rolled back its transaction" : ""));
    return;
  }
  session_options_.context = as_typed(last.context);
  session_options_.parameters = last.parameters;
  try {
    attach(stop);
  } catch (const Error& error) {
    lost_.emplace(fmt::format("The data directory changed hands, and this command cannot carry on.\n{}", error.what()));
  }
}

Answer Attachment::perform(const Request& request) {
  const std::scoped_lock lock(mutex_);
  const auto settle = [this] {
    console_->rest();
    last_active_ = SteadyClock::now();
  };
  while (!lost_) {
    try {
      Answer answer = worker().perform(request);
      settle();
      return answer;
    } catch (const link::HostClosed&) {
      reattach(supervisor().stop_token());
    } catch (...) {
      settle();
      throw;
    }
  }
  settle();
  throw SessionLost(*lost_);
}

SessionSnapshot Attachment::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return lost_ ? SessionSnapshot{} : worker().snapshot();
}

bool Attachment::should_reattach() {
  if (lost_) return false;
  if (remote_) return remote_->is_host_closed();
  return last_active_ + kPause < SteadyClock::now() && is_claimed_for_server(options_.instance.directory) &&
         local_->snapshot().replaceable && directory_->host.try_to_close();
}

void Attachment::keep_attached() {
  if (options_.url.empty() && options_.instance.directory.empty()) return;
  keeper_ = std::jthread([this](const std::stop_token& stop) {
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    while (!never.wait_for(lock, stop, kLook, [&] { return stop.stop_requested(); })) {
      if (should_reattach()) reattach(stop);
    }
  });
}

}  // namespace firn::cli
