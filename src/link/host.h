#pragma once

#include <chrono>
#include <filesystem>
#include <list>
#include <mutex>
#include <optional>

#include "cli/link/link.h"
#include "server/listener.h"

namespace firn::cli::link {

/// Does the work of other processes' commands on an instance, which must outlive it. Safe to call from any thread.
class Host final : private server::Routes {
 public:
  /// Listens in the data directory, unless that is empty. With `logs`, failures go to the server's log.
  Host(session::Instance& instance, const std::filesystem::path& directory, bool logs = false);
  /// Cancels what guests are running, and rolls back their sessions.
  ~Host() override;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// The reply to a guest's first request. Its session is that of the request's identity, and ends when it has been
  /// idle for `longest_idle`. Throws Refusal.
  server::HttpResponse welcome(const server::HttpRequest& request,
                               std::optional<std::chrono::seconds> longest_idle = std::nullopt);

  /// If every guest could carry on with another host, takes no more work and returns true.
  bool try_to_close();

 private:
  class Visit;
  struct Seat {
    bool busy = true;
    bool replaceable = true;
    net::Deadline last_active;
  };

  std::size_t admit(server::HttpRequest& /*head*/) override { return 0; }
  server::HttpResponse serve(const server::HttpRequest& request) override { return welcome(request); }
  server::HttpResponse refuse(const server::HttpRequest& request, const server::Refusal& refusal) override;

  session::Instance& instance_;
  bool logs_;
  std::mutex mutex_;
  std::list<Seat> seats_;
  bool closed_ = false;
  /// Until then, newcomers are asked to try again, so that a stream of them cannot keep this host from leaving.
  std::optional<net::Deadline> turns_away_until_;
  std::filesystem::path socket_;
  std::optional<server::Listener> listener_;
};

}  // namespace firn::cli::link
