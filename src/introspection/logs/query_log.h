#pragma once

#include <optional>

#include "bind/accesses.h"
#include "introspection/logs/record_ring.h"

// The log of recent statements that QUERY_HISTORY reads.
namespace firn::introspection {

/// The QUERY_TAG of the statements with which the console keeps its pages current.
inline constexpr std::string_view kConsoleTag = "firn-console";

/// A statement that has ended.
struct QueryRecord {
  std::string id, text;
  /// The kind of statement as Snowflake names it, such as `CREATE_TABLE_AS_SELECT`.
  std::string type = "UNKNOWN";
  SessionId session{};
  std::string user, role, database, schema, tag;
  /// This is empty unless the statement counts as use of the warehouse.
  std::string warehouse;
  Instant start, end;
  /// This is measured by a steady clock, even under a manual clock.
  Duration elapsed{};
  int error_number = 0;
  std::string error;
  std::int64_t produced = 0, inserted = 0, updated = 0, deleted = 0;
  /// The id of the user who had logged in, since a name can pass to another. It is zero if nobody had, and in the
  /// records of Firn 0.1.
  ObjectId user_id{};
  /// This is empty unless the statement read or wrote a table or view, and succeeded.
  std::optional<bind::Accesses> accesses;
};

/// The latest statements. They are kept on disk, and read only when asked for. Safe to call from any thread.
class QueryLog {
 public:
  explicit QueryLog(storage::Store& store) : statements_(store, "query", 10'000), polls_(store, "console_query", 100) {}

  void add(QueryRecord record);
  /// Returns the statements, newest first.
  [[nodiscard]] std::vector<QueryRecord> records() const;
  void flush();

 private:
  RecordRing<QueryRecord> statements_;
  /// The console's statements have their own ring, so that an open console does not push out the others.
  RecordRing<QueryRecord> polls_;
};

}  // namespace firn::introspection
