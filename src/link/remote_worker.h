// The guest's end of the link.
#pragma once

#include <memory>

#include "link/link.h"

namespace firn::link {

/// Thrown when the host has exited, or is exiting, and did not start the request.
struct HostClosed : std::exception {};

/// Thrown when a command's session has ended while the command still needs it.
struct SessionLost : Error {
  explicit SessionLost(const std::string& message) : Error(errc::kResource, message) {}
};

/// A session in a host's process. Besides a request's own errors, it throws HostClosed and SessionLost.
class RemoteWorker final : public Worker {
 public:
  RemoteWorker(std::unique_ptr<net::Channel> channel, const SessionOptions& session_options, Console& console);

  Answer perform(const Request& request) override;
  [[nodiscard]] SessionSnapshot snapshot() const override { return snapshot_; }
  /// Whether the host has exited. It may be called only between requests.
  bool is_host_closed();

 private:
  class Callbacks;

  Answer exchange(const Message& request, Callbacks& callbacks);

  std::unique_ptr<net::Channel> channel_;
  Link link_;
  Console& console_;
  SessionSnapshot snapshot_;
  bool host_closed_ = false;
};

}  // namespace firn::link
