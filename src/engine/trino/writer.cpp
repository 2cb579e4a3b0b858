#include "engine/trino/writer.h"

#include <utility>

namespace firn::engine::trino {

Writer::Writer(SharedState& shared, const Watch& watch)
    : inventory_(shared.inventory), claim_(shared.claim), client_(shared.address, inventory_.new_name("firn"), watch) {}

Writer::~Writer() {
  for (std::vector<Cleanup>* cleanups : {&scratch_, &uncommitted_}) {
    for (Cleanup& cleanup : *cleanups) {
      if (!in_doubt_) cleanup.source.clear();
    }
    inventory_.schedule(*cleanups);
  }
}

Cleanup Writer::stored_cleanup(const std::string& table, std::set<Stamp> stamps) {
  claim_.require(client_.watch());
  Cleanup cleanup{inventory_.new_name("cleanup"), table, std::move(stamps), client_.source()};
  inventory_.store(cleanup);
  return cleanup;
}

void Writer::unregister_rows() {
  inventory_.note_cleaned(uncommitted_.back());
  uncommitted_.pop_back();
}

std::int64_t Writer::execute(const Sql& sql) {
  claim_.require(client_.watch());
  const bool before = std::exchange(in_doubt_, true);
  try {
    const std::int64_t count = client_.execute(sql);
    in_doubt_ = before;
    return count;
  } catch (const Failure& failure) {
    if (failure.is_final()) in_doubt_ = before;
    throw;
  }
}

void Writer::commit(InventoryChange entries, const std::vector<Record>& records) {
  entries.cancelled = uncommitted_;
  inventory_.commit(entries, records);
  uncommitted_.clear();
}

}  // namespace firn::engine::trino
