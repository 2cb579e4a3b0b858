#include "plan/snapshot.h"

#include <algorithm>

namespace firn::plan {

Snapshot united(const Snapshot& first, const Snapshot& second) {
  const bool first_is_later = first.highest > second.highest;
  Snapshot both = first_is_later ? first : second;
  const Snapshot& other = first_is_later ? second : first;
  std::erase_if(both.excluded, [&](Stamp stamp) { return other.contains(stamp); });
  return both;
}

Snapshot without(Snapshot snapshot, const std::vector<Stamp>& stamps) {
  for (const Stamp stamp : stamps) {
    if (snapshot.contains(stamp)) snapshot.excluded.insert(std::ranges::lower_bound(snapshot.excluded, stamp), stamp);
  }
  return snapshot;
}

bool includes(const Snapshot& whole, const Snapshot& part) {
  Stamp highest = part.highest;
  while (highest > whole.highest && !part.contains(highest)) --highest;
  return highest <= whole.highest &&
         std::ranges::none_of(whole.excluded, [&](Stamp stamp) { return part.contains(stamp); });
}

}  // namespace firn::plan
