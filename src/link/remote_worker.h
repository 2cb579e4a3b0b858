#pragma once

#include <memory>

#include "cli/link/link.h"

namespace firn::cli::link {

/// The host has left, or is leaving, and did not start the work.
struct Dismissed : std::exception {};

/// A command's session has ended under it.
struct SessionLost : Error {
  explicit SessionLost(const std::string& message) : Error(errc::kResource, message) {}
};

/// A session in a host's process. Besides the work's own errors, it throws Dismissed and SessionLost.
class RemoteWorker final : public Worker {
 public:
  RemoteWorker(std::unique_ptr<net::Channel> channel, const Opening& opening, Console& console);

  Answer perform(const Work& work) override;
  [[nodiscard]] Standing standing() const override { return standing_; }
  /// Between pieces of work, whether the host has left.
  bool is_dismissed();

 private:
  class Errands;

  Answer exchange(const Message& request, Errands& errands);

  std::unique_ptr<net::Channel> channel_;
  Link link_;
  Console& console_;
  Standing standing_;
  bool dismissed_ = false;
};

}  // namespace firn::cli::link
