#include "introspection/logs/query_log.h"

#include <algorithm>

namespace firn::introspection {

void QueryLog::add(QueryRecord record) {
  RecordRing<QueryRecord>& ring = record.tag == kConsoleTag ? polls_ : statements_;
  ring.add(std::move(record));
}

std::vector<QueryRecord> QueryLog::records() const {
  std::vector<QueryRecord> all;
  polls_.append_to(all);
  statements_.append_to(all);
  std::ranges::stable_sort(all, std::greater{}, &QueryRecord::start);
  return all;
}

void QueryLog::flush() {
  statements_.flush();
  polls_.flush();
}

}  // namespace firn::introspection
