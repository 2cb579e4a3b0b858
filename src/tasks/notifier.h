// Delivers notifications to webhooks in the background, and keeps their history.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "catalog/access.h"
#include "storage/store.h"
#include "tasks/job_board.h"
#include "tasks/webhook.h"

namespace firn::storage {
class Statement;
}  // namespace firn::storage

namespace firn::tasks {

/// One attempt to deliver a notification, which is a row of NOTIFICATION_HISTORY.
struct Notification {
  enum class Status : std::uint8_t { Queued, Success, RetriableFailure, Failure };

  std::string integration;
  /// The message is kept only until the attempt is made.
  Message message;
  /// TASK, SNOWPIPE or STORED_PROCEDURE, and a JSON object that says which.
  std::string source, source_info;
  std::string id;
  int attempt = 1;
  Status status = Status::Queued;
  std::string error;
  Instant created;
  std::optional<Instant> processed;

  FIRN_STORED_MEMBERS(integration, message, source, source_info, id, attempt, status, error, created, processed)
};

/// Each integration has a thread of its own, so a slow webhook delays nothing else. A notification is stored until it
/// is delivered or given up, and so may arrive twice after a crash. Safe to call from any thread.
class Notifier {
 public:
  Notifier(storage::Store& store, JobBoard& jobs);
  ~Notifier() { stop(); }
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;

  /// Throws unless the roles may use the integration, and it can take another notification.
  void check(const catalog::Access& sender, const catalog::Integration& integration);
  /// Queues a notification, of which the first four members are set. It throws only if that cannot be stored.
  void enqueue(Notification notification);
  /// Checks and queues a notification for a job of this role. It never throws: a refusal goes into the history.
  void send_for(const std::string& role, Notification notification);
  /// Does so if the statement commits, and stores the notification in that commit.
  void send_for(const std::string& role, Notification notification, storage::Statement& statement);
  /// Starts to deliver what an earlier process left in the queue.
  void resume();
  /// Gives new notifications a moment to go out, and then cancels the deliveries. The rest stay queued.
  void stop();

  /// Returns the attempts of the last fourteen days, and those that are queued.
  [[nodiscard]] std::vector<Notification> history() const;
  /// Forgets the attempts that are too old.
  void expire();

 private:
  using Stopwatch = std::chrono::steady_clock;
  struct Waiting {
    Notification notification;
    Stopwatch::time_point due;
  };
  struct Queue {
    std::list<Waiting> waiting;
    std::jthread thread;
  };

  // These two require the lock.
  void start(Queue& queue);
  void remember(Notification attempt);

  /// Returns whether a job of this role may send the notification, and otherwise marks it as failed.
  bool admit(const std::string& role, Notification& notification);
  void note_refusal(Notification notification);
  void add_to_queue(Notification notification);
  void deliver_all(Queue& queue, const std::stop_token& stop);
  /// Makes one attempt, and sets its status and error.
  void deliver(Notification& notification, const std::stop_token& stop);
  void report(const Notification& attempt);
  void try_to_store();

  storage::Store& store_;
  JobBoard& jobs_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Notification> past_;
  bool is_stopped_ = false;
  std::map<std::string, Queue> queues_;
};

/// Returns a webhook's secret, or null if it has none. Throws if that is gone, or the roles may not use it.
const catalog::Secret* secret_of(const catalog::Catalog& catalog, const catalog::Access& access,
                                 const catalog::Webhook& webhook);

}  // namespace firn::tasks
