#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "cli/own_console.h"
#include "link/remote_worker.h"

namespace firn::cli {

/// Warns the user if the data directory's time is ahead of the system's.
void warn_if_ahead(session::Instance& instance, const session::InstanceOptions& options);

using link::SessionLost;

/// A command's session, in this process or in another. If the data directory is free, this opens it and is the host of
/// other commands. Otherwise it is the guest of the process that holds it, or of the server at `--url`. When its host
/// exits, it attaches anew, or throws SessionLost if the session has state that cannot be carried over.
class Attachment final : public Worker {
 public:
  explicit Attachment(Options options);
  /// A host first waits for the guests that need it.
  ~Attachment() override;
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;

  Answer perform(const Request& request) override;
  [[nodiscard]] SessionSnapshot snapshot() const override;
  [[nodiscard]] Supervisor& supervisor() { return console_->supervisor(); }

  /// A command that waits for input calls this. While it waits, it takes over from a host that has exited, so that the
  /// scheduler keeps running, and it hands the directory over to a server.
  void keep_attached();

 private:
  struct OpenDirectory;

  void attach(const std::stop_token& stop);
  bool try_to_attach();
  void reattach(const std::stop_token& stop);
  bool should_reattach();
  void await_guests();
  [[nodiscard]] Worker& worker() const { return remote_ ? *remote_ : *local_; }

  Options options_;
  SessionOptions session_options_;
  std::shared_ptr<OwnConsole> console_ = std::make_shared<OwnConsole>();
  mutable std::mutex mutex_;
  std::unique_ptr<OpenDirectory> directory_;
  /// Exactly one of these two workers exists, until `lost_` is set.
  std::unique_ptr<Worker> local_;
  std::unique_ptr<link::RemoteWorker> remote_;
  std::optional<SessionLost> lost_;
  net::Deadline last_active_;
  std::jthread keeper_;
};

}  // namespace firn::cli
