#include "storage/locks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace firn::storage {
namespace {

bool conflict(LockMode a, LockMode b) {
  return std::max(a, b) == LockMode::Exclusive || std::min(a, b) == LockMode::Modify;
}

}  // namespace

std::vector<Locks::Owner> Locks::blockers(Owner owner, const Claim& request) const {
  std::vector<Owner> found;
  if (const auto holders = held_.find(request.table); holders != held_.end()) {
    for (const auto& [holder, held] : holders->second) {
      if (holder != owner && conflict(held.mode, request.mode)) found.push_back(holder);
    }
  }
  return found;
}

bool Locks::would_deadlock(Owner owner, const Claim& request) const {
  std::vector<Owner> next = blockers(owner, request);
  std::set<Owner> seen;
  while (!next.empty()) {
    const Owner blocker = next.back();
    next.pop_back();
    if (blocker == owner) return true;
    const auto waits = waiting_.find(blocker);
    if (waits == waiting_.end() || !seen.insert(blocker).second) continue;
    std::ranges::copy(blockers(blocker, waits->second), std::back_inserter(next));
  }
  return false;
}

void Locks::acquire(Owner owner, Claim request, Duration timeout, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (would_deadlock(owner, request)) {
    throw Error(errc::kLockConflict,
                "Statement was aborted because of a deadlock: it needs a table that another transaction has locked, "
                "and that transaction is waiting for this one.");
  }
  waiting_.insert_or_assign(owner, request);
  const bool granted = released_.wait_for(lock, stop, timeout, [&] { return blockers(owner, request).empty(); });
  waiting_.erase(owner);
  if (!granted && stop.stop_requested()) throw cancelled_error();
  if (!granted) {
    const Claimant& holder = held_.at(request.table).at(blockers(owner, request).front()).claimant;
    throw Error(errc::kLockConflict,
                fmt::format("Statement was aborted because it waited too long for a table that another transaction "
                            "has locked. That is transaction {}, and SHOW LOCKS says more.",
                            raw(holder.transaction)));
  }
  request.acquired = clock_.now();
  Claim& held = held_[request.table].try_emplace(owner, request).first->second;
  held.mode = std::max(held.mode, request.mode);
}

std::vector<Claim> Locks::claims() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Claim> all;
  for (const auto& [table, holders] : held_) {
    for (const auto& [holder, claim] : holders) all.push_back(claim);
  }
  for (const auto& [owner, request] : waiting_) {
    const std::vector<Owner> holders = blockers(owner, request);
    if (!holders.empty()) all.emplace_back(request).blocker = held_.at(request.table).at(holders.front()).claimant;
  }
  return all;
}

void Locks::transfer(Owner owner, Owner new_owner) {
  const std::scoped_lock lock(mutex_);
  for (auto& [table, holders] : held_) {
    if (const auto held = holders.extract(owner)) holders[new_owner] = held.mapped();
  }
}

void Locks::release_all(Owner owner) {
  const std::scoped_lock lock(mutex_);
  for (auto& [table, holders] : held_) holders.erase(owner);
  std::erase_if(held_, [](const auto& entry) { return entry.second.empty(); });
  released_.notify_all();
}

}  // namespace firn::storage
