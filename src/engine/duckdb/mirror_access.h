#pragma once

#include "engine/duckdb/exchange.h"
#include "engine/duckdb/mirrors.h"

namespace firn::engine::duck {

/// One transaction's use of mirrors: those that it has acquired, and those that it wanted and did not find. A mirror of
/// a table that the transaction has written is handed back only if the transaction commits.
class MirrorAccess {
 public:
  MirrorAccess(Mirrors& mirrors, const Tables& tables, Connection& connection)
      : mirrors_(mirrors), tables_(tables), connection_(connection) {}
  ~MirrorAccess();
  MirrorAccess(const MirrorAccess&) = delete;
  MirrorAccess& operator=(const MirrorAccess&) = delete;

  /// Returns a mirror of the scan's state that has its fields and an index on `key`, or null if there is none. Throws
  /// OverCapacity if the table has changed by more than `capacity` since its mirror was last used.
  memory::Mirror* mirror_of(const plan::Plan& scan, const memory::KeyFields& key, Capacity capacity);

  /// Must be called before any write to a table.
  void note_write(StorageId table) { uses_[table].written = true; }
  /// Applies to the mirror a write that the table's only writer is about to make from rows in memory. `removed_ids` is
  /// null if no row is removed.
  void follow_write(StorageId table, Stamp stamp, const ColumnVectorRef& removed_ids, const memory::FieldRows& added);
  void note_commit() { committed_ = true; }

 private:
  struct TableUse {
    bool asked = false;
    bool acquired = false;
    bool written = false;
    std::unique_ptr<Mirrored> copy;
    MirrorShape missed;
    plan::Snapshot missed_at;
  };

  TableUse& use_of(StorageId table);
  void catch_up(TableUse& use, const plan::TableState& state, Capacity capacity);

  Mirrors& mirrors_;
  const Tables& tables_;
  Connection& connection_;
  std::map<StorageId, TableUse> uses_;
  /// Mirrors that were discarded are kept to the end, since row sets may still point into them.
  std::vector<std::unique_ptr<Mirrored>> stale_;
  bool committed_ = false;
};

}  // namespace firn::engine::duck
