#include "introspection/query_log.h"

#include <algorithm>

#include "storage/json.h"

namespace firn::introspection {

FIRN_STORED(QueryRecord, id, text, type, session, user, role, database, schema, tag, warehouse, start, end, elapsed,
            error_number, error, produced, inserted, updated, deleted, user_id)

namespace {

constexpr const char* kNextKind = "next_query";

std::int64_t stored_next(engine::Engine& engine, std::string_view kind) {
  for (const engine::Record& record : engine.records(kNextKind)) {
    if (record.key == kind) return std::stoll(record.body.value_or("0"));
  }
  return 0;
}

}  // namespace

void QueryLog::add(QueryRecord record) {
  Ring& ring = record.tag == kConsoleTag ? polls_ : statements_;
  const std::scoped_lock lock(mutex_);
  if (ring.waiting.size() == ring.size) ring.waiting.pop_front();
  ring.waiting.push_back(std::move(record));
}

std::vector<QueryRecord> QueryLog::records() const {
  const std::scoped_lock settled(flush_mutex_);
  std::vector<QueryRecord> all;
  for (const Ring* ring : {&polls_, &statements_}) {
    std::vector<QueryRecord> own = storage::load_all<QueryRecord>(store_.engine(), ring->kind);
    const std::scoped_lock lock(mutex_);
    own.insert(own.end(), ring->waiting.begin(), ring->waiting.end());
    std::move(own.rbegin(), own.rbegin() + static_cast<std::ptrdiff_t>(std::min(own.size(), ring->size)),
              std::back_inserter(all));
  }
  std::ranges::stable_sort(all, std::greater{}, &QueryRecord::start);
  return all;
}

void QueryLog::flush() {
  const std::scoped_lock settled(flush_mutex_);
  flush(statements_);
  flush(polls_);
}

void QueryLog::flush(Ring& ring) {
  std::deque<QueryRecord> taken;
  {
    const std::scoped_lock lock(mutex_);
    taken.swap(ring.waiting);
  }
  if (taken.empty()) return;
  try {
    std::int64_t next = ring.next ? *ring.next : stored_next(store_.engine(), ring.kind);
    std::vector<engine::Record> records;
    for (const QueryRecord& record : taken)
      records.push_back(
          {ring.kind, std::to_string(next++ % static_cast<std::int64_t>(ring.size)), stored_text(record)});
    records.push_back({kNextKind, ring.kind, std::to_string(next)});
    store_.write_records([&](Instant /*time*/, std::vector<engine::Record>& written) { written = std::move(records); });
    ring.next = next;
  } catch (const std::exception&) {
    const std::scoped_lock lock(mutex_);
    for (; !taken.empty() && ring.waiting.size() < ring.size; taken.pop_back())
      ring.waiting.push_front(std::move(taken.back()));
    throw;
  }
}

}  // namespace firn::introspection
