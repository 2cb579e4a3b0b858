// What the sessions are doing, and the means by which one session ends another's work.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>

#include "storage/transaction.h"

namespace firn::execution {

struct RunningStatement {
  std::string query_id;
  Instant start;
};

/// One session, as the others see it. Safe to call from any thread.
class SessionActivity {
 public:
  /// Rolls back the session's transaction, if it is this one. Returns false at once if a statement has the session.
  using TryRollBack = std::function<bool(storage::TransactionId)>;

  /// Registers a running statement for as long as it lives.
  class Running {
   public:
    Running(SessionActivity& session, RunningStatement statement, const std::stop_token& callers);
    ~Running();
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;

    /// A stop is requested when the caller, or another session, cancels the statement.
    [[nodiscard]] std::stop_token stop_token() const { return stop_.get_token(); }

   private:
    friend class SessionActivity;

    SessionActivity& session_;
    RunningStatement statement_;
    std::stop_source stop_;
    std::stop_callback<std::function<void()>> forward_;
  };

  SessionActivity(SessionId session, std::string user_name, ObjectId users_id, TryRollBack try_roll_back)
      : id(session), user(std::move(user_name)), user_id(users_id), try_roll_back_(std::move(try_roll_back)) {}

  /// `query_id` is that of the statement that begins the transaction.
  void note_begin(const std::shared_ptr<storage::Transaction>& transaction, std::string query_id);
  /// Returns the transactions that BEGIN has opened, outermost first.
  [[nodiscard]] std::vector<storage::Claimant> transactions() const;

  [[nodiscard]] std::vector<RunningStatement> statements() const;
  /// Cancels the statement with this id, or all but that one. Both return how many were running.
  int cancel(std::string_view query_id);
  int cancel_all_but(std::string_view query_id);
  /// Cancels the session's statements, and waits until the transaction is rolled back. Returns false at once if it has
  /// ended, or has begun to commit.
  bool abort(storage::TransactionId transaction, const std::stop_token& stop);
  /// Says that the session is about to end a transaction itself. Returns false if that has been aborted.
  bool note_end(storage::TransactionId transaction);

  void end() { has_ended_ = true; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// The session calls this before it is destroyed.
  void detach();

  const SessionId id;
  const std::string user;
  /// This is zero if nobody has logged in.
  const ObjectId user_id;

 private:
  struct Open {
    std::weak_ptr<const storage::Transaction> transaction;
    storage::Claimant claimant;
    bool is_aborted = false;
  };

  Open* find(storage::TransactionId transaction);
  int cancel_if(const std::function<bool(const Running&)>& test);

  mutable std::mutex mutex_;
  std::vector<Open> transactions_;
  std::vector<Running*> running_;
  std::atomic<bool> has_ended_ = false;
  std::mutex roll_back_mutex_;
  TryRollBack try_roll_back_;
};
using SessionActivityRef = std::shared_ptr<SessionActivity>;

/// The sessions that are open. Safe to call from any thread.
class Activity {
 public:
  void add(const SessionActivityRef& session);
  void remove(SessionId session);
  /// Returns null if there is no such session.
  [[nodiscard]] SessionActivityRef find(SessionId session) const;
  [[nodiscard]] std::vector<SessionActivityRef> sessions() const;

 private:
  mutable std::mutex mutex_;
  std::map<SessionId, SessionActivityRef> sessions_;
};

}  // namespace firn::execution
