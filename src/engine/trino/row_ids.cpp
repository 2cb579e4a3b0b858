#include "engine/trino/row_ids.h"

#include <fmt/core.h>

#include "base/error.h"

namespace firn::engine::trino {

RowIds::Lease::Lease(RowIds& ids) : ids_(ids) {
  const std::scoped_lock lock(ids.mutex_);
  if (ids.free_.empty()) {
    last_ = ids.end_;
    end_ = ids.end_ += 2 * kRoom;
  } else {
    // The highest free range is taken, so that one writer's rows are numbered in the order it wrote them.
    std::tie(last_, end_) = *ids.free_.rbegin();
    ids.free_.erase(last_);
  }
}

RowIds::Lease::~Lease() {
  const std::scoped_lock lock(ids_.mutex_);
  if (end_ - last_ >= kRoom) ids_.free_[last_] = end_;
}

std::int64_t RowIds::Lease::use(std::int64_t count) {
  if (count > kRoom)
    throw Error(errc::kUnsupported, fmt::format("One statement can write at most {} rows on Trino.", kRoom));
  return last_ += count;
}

}  // namespace firn::engine::trino
