#include "execution/activity.h"

#include <algorithm>

#include "base/pause.h"

namespace firn::execution {

SessionActivity::Running::Running(SessionActivity& session, RunningStatement statement, const std::stop_token& callers)
    : session_(session), statement_(std::move(statement)), forward_(callers, [this] { stop_.request_stop(); }) {
  const std::scoped_lock lock(session_.mutex_);
  session_.running_.push_back(this);
}

SessionActivity::Running::~Running() {
  const std::scoped_lock lock(session_.mutex_);
  std::erase(session_.running_, this);
}

void SessionActivity::note_begin(const std::shared_ptr<storage::Transaction>& transaction, std::string query_id) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(transactions_, [](const auto& entry) { return entry.transaction.expired(); });
  transactions_.emplace_back(Open{transaction, transaction->claimant()}).claimant.query_id = std::move(query_id);
}

std::vector<storage::Claimant> SessionActivity::transactions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<storage::Claimant> open;
  for (const auto& [transaction, claimant, is_aborted] : transactions_) {
    if (!transaction.expired()) open.push_back(claimant);
  }
  return open;
}

SessionActivity::Open* SessionActivity::find(storage::TransactionId transaction) {
  const auto found = std::ranges::find_if(transactions_, [&](const Open& each) {
    return each.claimant.transaction == transaction && !each.transaction.expired();
  });
  return found == transactions_.end() ? nullptr : &*found;
}

bool SessionActivity::note_end(storage::TransactionId transaction) {
  const std::scoped_lock lock(mutex_);
  Open* open = find(transaction);
  if (open == nullptr) return true;
  open->transaction.reset();
  return !open->is_aborted;
}

std::vector<RunningStatement> SessionActivity::statements() const {
  const std::scoped_lock lock(mutex_);
  std::vector<RunningStatement> all;
  all.reserve(running_.size());
  for (const Running* each : running_) all.push_back(each->statement_);
  return all;
}

int SessionActivity::cancel_if(const std::function<bool(const Running&)>& test) {
  std::vector<std::stop_source> chosen;
  {
    const std::scoped_lock lock(mutex_);
    for (const Running* statement : running_) {
      if (test(*statement)) chosen.push_back(statement->stop_);
    }
  }
  for (const std::stop_source& stop : chosen) stop.request_stop();
  return static_cast<int>(chosen.size());
}

int SessionActivity::cancel(std::string_view query_id) {
  return cancel_if([&](const Running& statement) { return statement.statement_.query_id == query_id; });
}

int SessionActivity::cancel_all_but(std::string_view query_id) {
  return cancel_if([&](const Running& statement) { return statement.statement_.query_id != query_id; });
}

bool SessionActivity::abort(storage::TransactionId transaction, const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kBetweenAttempts{10};
  {
    const std::scoped_lock lock(mutex_);
    Open* open = find(transaction);
    if (open == nullptr) return false;
    open->is_aborted = true;
  }
  do {
    if (std::ranges::count(transactions(), transaction, &storage::Claimant::transaction) == 0) return true;
    cancel_all_but("");
    const std::scoped_lock lock(roll_back_mutex_);
    if (!try_roll_back_ || try_roll_back_(transaction)) return true;
  } while (pause(kBetweenAttempts, stop));
  throw cancelled_error();
}

void SessionActivity::detach() {
  const std::scoped_lock lock(roll_back_mutex_);
  try_roll_back_ = nullptr;
}

void Activity::add(const SessionActivityRef& session) {
  const std::scoped_lock lock(mutex_);
  sessions_[session->id] = session;
}

void Activity::remove(SessionId session) {
  const std::scoped_lock lock(mutex_);
  sessions_.erase(session);
}

SessionActivityRef Activity::find(SessionId session) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(session);
  return found == sessions_.end() ? nullptr : found->second;
}

std::vector<SessionActivityRef> Activity::sessions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<SessionActivityRef> all;
  all.reserve(sessions_.size());
  for (const auto& [id, session] : sessions_) all.push_back(session);
  return all;
}

}  // namespace firn::execution
