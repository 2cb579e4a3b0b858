#include "ingest/bucket_directories.h"

#include "ingest/directory_table.h"

namespace firn::ingest {
namespace {

constexpr Duration kDirectoryInterval = std::chrono::seconds(5);

}  // namespace

bool BucketDirectories::claim() {
  Instant next = next_;
  return next <= services_.store.now() && !automatic_directories(services_, *services_.store.catalog(), true).empty() &&
         next_.compare_exchange_strong(next, Instant::max());
}

// The scheduler asks at least once a second, so this needs no time of its own.
std::optional<Instant> BucketDirectories::start_due(const std::function<void()>& /*on_end*/) {
  if (!claim()) return std::nullopt;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    refresh_automatic_directories(services_, true, stop);
    next_ = services_.store.now() + kDirectoryInterval;
  });
  return std::nullopt;
}

std::optional<Instant> BucketDirectories::run_due(const Watch& watch) {
  if (!claim()) return std::nullopt;
  refresh_automatic_directories(services_, true, watch.stop);
  next_ = services_.store.now();
  return std::nullopt;
}

}  // namespace firn::ingest
