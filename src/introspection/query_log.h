#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "storage/store.h"

namespace firn::introspection {

/// The QUERY_TAG of the statements with which the console keeps its pages current.
inline constexpr std::string_view kConsoleTag = "firn-console";

/// A statement that has ended.
struct QueryRecord {
  std::string id, text;
  /// As Snowflake names it: `CREATE_TABLE_AS_SELECT`.
  std::string type = "UNKNOWN";
  SessionId session{};
  std::string user, role, database, schema, tag;
  /// Empty unless the statement counts as use of it.
  std::string warehouse;
  Instant start, end;
  /// By a steady clock, under a manual clock too.
  Duration elapsed{};
  int error_number = 0;
  std::string error;
  std::int64_t produced = 0, inserted = 0, updated = 0, deleted = 0;
  /// The user who had logged in, since a name can pass to another. Zero for none, and in the records of Firn 0.1.
  ObjectId user_id{};
};

/// The latest statements. They are kept on disk, and read only when asked for. Safe to call from any thread.
class QueryLog {
 public:
  explicit QueryLog(storage::Store& store) : store_(store) {}

  void add(QueryRecord record);
  /// Newest first.
  [[nodiscard]] std::vector<QueryRecord> records() const;
  void flush();

 private:
  /// Stored under keys that come round again, so that a new statement replaces the oldest.
  struct Ring {
    const char* kind;
    std::size_t size;
    std::deque<QueryRecord> waiting;
    std::optional<std::int64_t> next;
  };
  void flush(Ring& ring);

  storage::Store& store_;
  /// Held while statements are on their way to disk, and so in neither place.
  mutable std::mutex flush_mutex_;
  mutable std::mutex mutex_;
  Ring statements_{"query", 10'000};
  /// Apart, so that an open console does not push out the others.
  Ring polls_{"console_query", 100};
};

}  // namespace firn::introspection
