// The changes that the log holds, and that the column store takes in later.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "columns/row_block.h"
#include "engine/engine.h"

namespace firn::runtime {

/// The row versions that one statement removed from a table, and those that it added. It never changes.
struct Write {
  /// Copies the blocks' long strings. A float's negative zero becomes zero.
  Write(StorageId storage, Stamp own_stamp, engine::Layout fields, RowBlock removed_rows, RowBlock added_rows);

  StorageId table;
  Stamp stamp;
  engine::Layout layout;
  /// The row id, the stamp that wrote the version, and then the fields. Without rows there are no columns.
  RowBlock removed;
  /// The row id, and then the fields. Without rows there are no columns.
  RowBlock added;
  /// The highest stamp that wrote any of the removed versions.
  Stamp newest_removed = 0;
  std::size_t bytes = 0;

 private:
  void own(RowBlock& block);

  StringArena strings_;
};
using WriteRef = std::shared_ptr<const Write>;
using Writes = std::vector<WriteRef>;

/// Rolls back the writes with these stamps, wherever they are by now.
struct Undo {
  StorageId table{};
  std::vector<Stamp> stamps;
};
/// Forgets the versions that were removed by stamps up to `through`.
struct Purge {
  StorageId table{};
  Stamp through = 0;
};
struct Drop {
  StorageId table{};
};
using Entry = std::variant<WriteRef, Undo, Purge, Drop>;
using Entries = std::vector<Entry>;

StorageId table_of(const Entry& entry);

/// Returns those of a scan's row versions that these writes added or removed. The writes must be in the order of their
/// stamps, and must outlive the result. A field that a write lacks is NULL.
RowBlock versions_in(std::span<const WriteRef> writes, const plan::Scan& scan, const plan::Columns& columns);

/// Returns the rows whose stamp is in the snapshot.
Buffer<std::uint32_t> rows_written_in(const plan::Snapshot& snapshot, const Words& stamps);

}  // namespace firn::runtime
