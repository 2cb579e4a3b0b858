#include "introspection/logs/login_log.h"

#include <algorithm>

#include "base/strings.h"

namespace firn::introspection {

void LoginLog::add(LoginRecord record) {
  constexpr std::size_t kLongestClaim = 100;
  for (std::string* claim : {&record.client_type, &record.client_version})
    *claim = std::string(utf8::prefix(*claim, kLongestClaim));
  const std::scoped_lock lock(mutex_);
  record.time = store_.now();
  // An id that follows the clock is new after a restart too.
  record.id = last_id_ = std::max<std::int64_t>(last_id_ + 1, record.time.time_since_epoch().count());
  RecordRing<LoginRecord>& ring = record.error_number == 0 ? accepted_ : refused_;
  ring.add(std::move(record));
}

std::vector<LoginRecord> LoginLog::records() const {
  std::vector<LoginRecord> all;
  accepted_.append_to(all);
  refused_.append_to(all);
  std::ranges::stable_sort(all, std::greater{}, &LoginRecord::id);
  return all;
}

void LoginLog::flush() {
  accepted_.flush();
  refused_.flush();
}

}  // namespace firn::introspection
