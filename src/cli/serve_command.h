// `firn serve`: it opens the data directory and serves drivers and other commands.
#pragma once

#include <filesystem>

#include "cli/options.h"
#include "link/host.h"
#include "server/server.h"

namespace firn::cli {

/// This file appears in the data directory once the script of --init has run to its end.
inline constexpr const char* kInitializedMark = "INITIALIZED";

struct ServeRequest {
  server::ServerOptions server;
  /// A file of set-up SQL. The path may be empty.
  std::filesystem::path init;
};

/// Listens for drivers and commands, and prints the address. The instance and the host must outlive the result.
std::unique_ptr<server::Server> start_server(session::Instance& instance, link::Host& host,
                                             server::ServerOptions options);

/// Serves until SIGTERM or Ctrl-C. Throws if it cannot start.
Status run_serve(const Options& options, const ServeRequest& request);

}  // namespace firn::cli
