#pragma once

#include <chrono>
#include <filesystem>
#include <list>
#include <mutex>
#include <optional>

#include "link/link.h"
#include "server/http/listener.h"
#include "session/session.h"

namespace firn::link {

/// Carries out the requests of other processes' commands on an instance, which must outlive it. It is safe to call from
/// any thread.
class Host final : private server::Routes {
 public:
  /// Opens the worker that carries out one guest's requests. The commands supply it, since they format the results.
  using OpenWorker =
      std::function<std::unique_ptr<Worker>(session::Instance&, const SessionOptions&, std::shared_ptr<Console>)>;

  /// Listens in the data directory, unless that is empty. With `logs`, failures go to the server's log.
  Host(session::Instance& instance, const std::filesystem::path& directory, OpenWorker open_worker, bool logs = false);
  /// Cancels what guests are running, and rolls back their sessions.
  ~Host() override;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// Answers a guest's HTTP upgrade, or throws Refusal. The guest's session has the request's identity, and ends when
  /// it has been idle for `longest_idle`.
  server::HttpResponse accept_guest(const server::HttpRequest& request,
                                    std::optional<std::chrono::seconds> longest_idle = std::nullopt);

  /// If every guest could carry on with another host, this stops taking requests and returns true.
  bool try_to_close();

 private:
  class GuestSession;
  struct GuestState {
    bool busy = true;
    bool replaceable = true;
    net::Deadline last_active;
  };

  std::size_t admit(server::HttpRequest& /*head*/) override { return 0; }
  server::HttpResponse serve(const server::HttpRequest& request) override { return accept_guest(request); }
  server::HttpResponse refuse(const server::HttpRequest& request, const server::Refusal& refusal) override;

  session::Instance& instance_;
  OpenWorker open_worker_;
  bool logs_;
  std::mutex mutex_;
  std::list<GuestState> guests_;
  bool closed_ = false;
  /// Until this time, new guests must try again, so that a stream of them cannot keep this host from exiting.
  std::optional<net::Deadline> refuses_guests_until_;
  std::filesystem::path socket_;
  std::optional<server::Listener> listener_;
};

}  // namespace firn::link
