#include "cli/serve_command.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <semaphore>
#include <thread>

#include "cli/attachment.h"
#include "cli/local_worker.h"
#include "cli/output.h"
#include "cli/own_console.h"
#include "cli/server_claim.h"
#include "cli/supervisor.h"
#include "files/text_file.h"
#include "link/host.h"
#include "server/http/log.h"
#include "sql/splitter.h"
#include "storage/directory_in_use.h"

namespace firn::cli {
namespace {

void run_file(session::Session& session, const std::filesystem::path& path, const std::string& encoding,
              const Watch& watch) {
  const auto run = [&](const sql::StatementText& statement) {
    try {
      session.execute(statement.text, watch);
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("{}\nin file {}, line {}. The next start runs the file again from its top.",
                                            error.what(), path.string(), statement.line));
    }
  };
  sql::Splitter splitter;
  files::TextFile text(path, encoding);
  for (std::string line; text.read_line(line);) std::ranges::for_each(splitter.feed(line + '\n'), run);
  if (const std::optional<sql::StatementText> last = splitter.finish()) run(*last);
  if (session.in_transaction()) {
    throw Error(errc::kInvalidValue,
                fmt::format("{} leaves a transaction open, which was rolled back.", path.string()));
  }
}

void initialize(session::Instance& instance, const Options& options, const std::filesystem::path& file,
                const std::shared_ptr<OwnConsole>& console) {
  const std::filesystem::path& directory = options.instance.directory;
  if (file.empty() || (!directory.empty() && std::filesystem::exists(directory / kInitializedMark))) return;
  session::Session session(instance, options.context, console);
  run_file(session, file, options.encoding, {console->supervisor().stop_token()});
  if (!directory.empty() && !std::ofstream(directory / kInitializedMark)) {
    throw Error(errc::kResource, fmt::format("Cannot write in '{}'.", directory.string()));
  }
  server::log_line(fmt::format("ran {}", file.string()));
}

/// Opens the data directory, after waiting for any command that holds it to end or to hand it over.
std::unique_ptr<session::Instance> take_over(session::InstanceOptions options, const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kRetry{50};
  constexpr int kQuietAttempts = 50;
  options.on_refresh = server::log_refresh;
  options.on_notice = server::log_line;
  for (int attempt = 0;; ++attempt) {
    try {
      return std::make_unique<session::Instance>(options);
    } catch (const storage::DirectoryInUse&) {
      if (stop.stop_requested()) throw;
    }
    if (attempt == kQuietAttempts) {
      server::log_line(
          "waiting for a command that holds the data directory: it is at work, or has an open transaction, "
          "temporary objects or variables");
    }
    std::this_thread::sleep_for(kRetry);
  }
}

/// Raises the limit on open files, since clients could take all of the usual 1,024 and leave the engine none.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

std::unique_ptr<server::Server> start_server(session::Instance& instance, link::Host& host,
                                             server::ServerOptions options) {
  allow_many_files();
  options.serve_command = [&host, idle = std::chrono::seconds(options.session_timeout)](
                              const server::HttpRequest& first) { return host.accept_guest(first, idle); };
  auto server = std::make_unique<server::Server>(instance, options);
  print_text(fmt::format("Firn is listening on {}\n{}\n", server->url(),
                         server->is_open()
                             ? "Until a user is given a credential, any login is accepted, as ACCOUNTADMIN."
                             : "A login needs a user's password, key or access token."));
  return server;
}

Status run_serve(const Options& options, const ServeRequest& request) {
  // Whoever reads the log may go away.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const auto console = std::make_shared<OwnConsole>();
  const std::stop_token stop = console->supervisor().stop_token();
  const std::filesystem::path& directory = options.instance.directory;
  const net::Descriptor claim = directory.empty() ? net::Descriptor() : claim_for_server(directory);
  const std::unique_ptr<session::Instance> instance = take_over(options.instance, stop);
  warn_if_ahead(*instance, options.instance);
  link::Host host(*instance, directory, open_guest_worker, true);
  initialize(*instance, options, request.init, console);
  const std::unique_ptr<server::Server> server = start_server(*instance, host, request.server);
  std::binary_semaphore stopped(0);
  const std::stop_callback on_stop(stop, [&] { stopped.release(); });
  stopped.acquire();
  server::log_line("stopping");
  return Status::Success;
}

}  // namespace firn::cli
