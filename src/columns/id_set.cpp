#include "columns/id_set.h"

namespace firn {

bool IdSet::insert(const Words& ids) {
  bool are_new = true;
  std::int64_t number = -1;
  Page* page = nullptr;
  for (const std::int64_t id : ids) {
    if (page == nullptr || id >> kPageBits != number) {
      number = id >> kPageBits;
      page = &pages_[number];
    }
    auto bit = (*page)[static_cast<std::size_t>(id & kInPage)];
    are_new = are_new && !bit;
    bit = true;
  }
  return are_new;
}

}  // namespace firn
