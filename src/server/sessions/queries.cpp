#include "server/sessions/queries.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "base/uuid.h"
#include "execution/result_pages.h"
#include "server/http/log.h"
#include "server/sessions/execution.h"

namespace firn::server {
namespace {

constexpr std::size_t kLongestText = 1000;
constexpr std::size_t kMostRunning = 1024;
constexpr std::size_t kMostKept = 50'000;
constexpr std::size_t kMostMemory = std::size_t{128} << 20U;
/// A result this small is always kept, so that a repeated DML request gets its counts.
constexpr std::size_t kSmallResult = 1024;
constexpr std::size_t kMostDisk = std::size_t{8} << 30U;
constexpr std::chrono::hours kKeptFor{24};

QueryRef find_in(const std::map<std::string, QueryRef>& queries, const std::string& key) {
  const auto found = queries.find(key);
  return found == queries.end() ? nullptr : found->second;
}

}  // namespace

Error no_such_query(std::string_view id) { return {errc::kNoSuchStatement, fmt::format("Statement {} not found", id)}; }

Query::Query(const Connection& connection, std::string_view text)
    : id(random_uuid()),
      owner(connection.identity.owner),
      sql(utf8::prefix(text, kLongestText)),
      key(new_secret()),
      session(connection.session.id()),
      created_on(SystemClock().now()) {}

OutcomeRef Query::wait(std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  if (patience.count() > 0) changed_.wait_for(lock, patience, [&] { return outcome_ != nullptr; });
  return outcome_;
}

void Query::wait_for_start(std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return started_ || outcome_; });
}

bool Query::cancel() {
  if (wait()) return false;
  stop_.request_stop();
  return true;
}

void Query::start() {
  const std::scoped_lock lock(mutex_);
  started_ = true;
  changed_.notify_all();
}

void Query::finish(OutcomeRef outcome) {
  const std::scoped_lock lock(mutex_);
  outcome_ = std::move(outcome);
  changed_.notify_all();
}

Queries::Queries() : threads_(kMostRunning) {}

QueryRef Queries::submit(Submission submission) {
  QueryRef query = std::make_shared<Query>(*submission.connection, submission.sql);
  const std::string request_key = submission.request_key;
  const auto submitted = std::make_shared<Submission>(std::move(submission));
  {
    const std::scoped_lock lock(mutex_);
    if (!request_key.empty()) {
      if (const auto [first, added] = by_request_.emplace(request_key, query); !added) return first->second;
    }
    by_id_[query->id] = running_[query->id] = query;
    if (stopped_) query->cancel();
  }
  ++submitted->connection->running;
  const auto end = [this, query, submitted](Outcome outcome) {
    if (outcome.error) log_failure(query->id, submitted->sql, *outcome.error);
    submitted->connection->touch();
    --submitted->connection->running;
    // A session that lasts for one request rolls back before its reply.
    submitted->connection.reset();
    keep(query, submitted->request_key, std::move(outcome));
  };
  if (!threads_.start([this, query, submitted, end] { end(execute(*this, *query, *submitted)); })) {
    end({.error = Error(errc::kResource, "The server is running as many statements as it can."), .failed = true});
  }
  return query;
}

void Queries::keep(const QueryRef& query, std::string request_key, Outcome outcome) {
  outcome.end = SystemClock().now();
  Kept kept{query, std::move(request_key), net::SteadyClock::now() + kKeptFor};
  if (const execution::ResultRef& result = outcome.result) {
    if (!result->pages)
      kept.memory = execution::memory_of(*result) + (result->columns.size() * sizeof(execution::ResultColumn));
    kept.disk = result->pages ? result->pages->bytes() : 0;
  }
  const bool in_parts = outcome.result && (outcome.result->pages || outcome.result->transfer);
  query->note_fetch();
  query->finish(std::make_shared<const Outcome>(std::move(outcome)));
  const std::scoped_lock lock(mutex_);
  running_.erase(query->id);
  memory_ += kept.memory;
  disk_ += kept.disk;
  (in_parts ? in_parts_ : whole_).push_back(std::move(kept));
}

void Queries::add_part(const QueryRef& part, Outcome outcome) {
  {
    const std::scoped_lock lock(mutex_);
    by_id_[part->id] = part;
  }
  keep(part, "", std::move(outcome));
}

void Queries::forget_old() {
  // A result is spared for this long after its query ends, and after each fetch of a part of it.
  constexpr std::chrono::minutes kSpared{1};
  const net::Deadline now = net::SteadyClock::now();
  // Files are removed after the lock is released.
  std::vector<OutcomeRef> dropped;
  const std::scoped_lock lock(mutex_);
  for (std::deque<Kept>* kept : {&whole_, &in_parts_}) {
    for (; !kept->empty() && (kept->size() > kMostKept || kept->front().until < now); kept->pop_front()) {
      const Kept& oldest = kept->front();
      dropped.push_back(oldest.query->wait());
      by_id_.erase(oldest.query->id);
      by_request_.erase(oldest.request_key);
      memory_ -= oldest.memory;
      disk_ -= oldest.disk;
    }
  }
  const auto drop_result = [&](Kept& old) {
    memory_ -= std::exchange(old.memory, 0);
    disk_ -= std::exchange(old.disk, 0);
    const Error gone(errc::kNoSuchStatement,
                     fmt::format("Query {} succeeded, and its result is no longer kept.", old.query->id));
    const OutcomeRef& last = dropped.emplace_back(old.query->wait());
    old.query->finish(std::make_shared<const Outcome>(Outcome{.error = gone, .end = last->end}));
  };
  for (auto old = in_parts_.begin(); old != in_parts_.end() && disk_ > kMostDisk; ++old) {
    if (old->disk > 0 && old->query->last_fetch() + kSpared < now) drop_result(*old);
  }
  for (auto old = whole_.begin(); old != whole_.end() && memory_ > kMostMemory; ++old) {
    if (old->memory > kSmallResult) drop_result(*old);
  }
}

QueryRef Queries::find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  return find_in(by_id_, id);
}

QueryRef Queries::find(const std::string& id, const std::string& owner) const {
  const QueryRef query = find(id);
  return query && query->owner == owner ? query : nullptr;
}

QueryRef Queries::find_request(const std::string& request_key) const {
  const std::scoped_lock lock(mutex_);
  return find_in(by_request_, request_key);
}

int Queries::cancel_session(SessionId session, const std::string& owner, const Query* spared) {
  const std::scoped_lock lock(mutex_);
  int count = 0;
  for (const auto& [id, query] : running_) {
    if (query->session == session && query->owner == owner && query.get() != spared && query->cancel()) ++count;
  }
  return count;
}

void Queries::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    for (const auto& [id, query] : running_) query->cancel();
  }
  threads_.wait();
}

}  // namespace firn::server
