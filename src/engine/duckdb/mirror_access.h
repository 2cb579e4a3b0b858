#pragma once

#include "engine/duckdb/exchange.h"
#include "engine/duckdb/mirrors.h"

namespace firn::engine::duck {

/// The mirrors that one transaction has acquired, and those that it has missed. One that follows the transaction's own
/// writes goes back only if they commit.
class MirrorAccess {
 public:
  MirrorAccess(Mirrors& mirrors, const Tables& tables, Connection& connection)
      : mirrors_(mirrors), tables_(tables), connection_(connection) {}
  ~MirrorAccess();
  MirrorAccess(const MirrorAccess&) = delete;
  MirrorAccess& operator=(const MirrorAccess&) = delete;

  /// A mirror of the scan's state that has its fields and an index on `key`. Null if there is none.
  /// Throws OverCapacity if the table has changed by more than `capacity` since its mirror was last used.
  memory::Mirror* mirror_of(const plan::Plan& scan, const memory::KeyFields& key, Capacity capacity);

  /// Before any write to a table.
  void note_write(StorageId table) { uses_[table].written = true; }
  /// Before a write by the table's only writer, of rows that are in memory. `removed_ids` is null if there are none.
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
  /// Row sets may still point into them.
  std::vector<std::unique_ptr<Mirrored>> stale_;
  bool committed_ = false;
};

}  // namespace firn::engine::duck
