#include "execution/statement_history.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "execution/result_pages.h"

namespace firn::execution {
namespace {

constexpr std::size_t kMostStatements = 1000;

constexpr std::size_t kMostResultBytes = std::size_t{64} << 20U;

}  // namespace

void StatementHistory::add(std::string query_id, ResultRef result, Instant end) {
  const std::scoped_lock lock(mutex_);
  if (entries_.size() == kMostStatements) {
    bytes_ -= entries_.front().bytes;
    entries_.pop_front();
    ++forgotten_;
  }
  const bool failed = !result;
  const std::size_t bytes = failed ? 0 : memory_of(*result) + (result->pages ? result->pages->bytes() : 0);
  bytes_ += bytes;
  for (auto old = entries_.begin(); old != entries_.end() && bytes_ > kMostResultBytes; ++old) {
    bytes_ -= std::exchange(old->bytes, 0);
    old->result.reset();
  }
  entries_.push_back({std::move(query_id), std::move(result), failed, bytes, end});
}

std::optional<Instant> StatementHistory::end_of(std::string_view query_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, query_id, &Entry::query_id);
  return found == entries_.end() ? std::nullopt : std::optional(found->end);
}

Value StatementHistory::query_id(std::int64_t index) const {
  const std::scoped_lock lock(mutex_);
  const std::int64_t place = index < 0 ? std::ssize(entries_) + index : index - 1 - forgotten_;
  if (place < 0 || place >= std::ssize(entries_)) return {};
  return entries_[static_cast<std::size_t>(place)].query_id;
}

ResultRef StatementHistory::result(std::string_view query_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, query_id, &Entry::query_id);
  return found == entries_.end() ? nullptr : found->result;
}

Error StatementHistory::no_result(std::string_view query_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, query_id, &Entry::query_id);
  if (found == entries_.end()) return {errc::kNoSuchStatement, fmt::format("Statement {} not found", query_id)};
  return {errc::kNoSuchStatement, fmt::format("Query {} has no result because {}.", query_id,
                                              found->failed ? "it failed" : "later results have taken its room")};
}

}  // namespace firn::execution
