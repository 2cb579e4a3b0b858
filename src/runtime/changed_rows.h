// Turns the rows that a statement has computed into a write for the log.
#pragma once

#include "engine/column_store.h"
#include "runtime/operators/row_set.h"
#include "runtime/write.h"

namespace firn::runtime {

struct ChangedRows {
  /// This is null if no row changes.
  WriteRef write;
  engine::RowCounts counts;
};

/// `changes` must have its previous versions, unless no row has an id. Returns nothing if a value does not fit its
/// column as that is stored, which only a bulk write can widen. Whatever this accepts, a merge can store.
std::optional<ChangedRows> changed_rows(engine::ColumnStore& store, StorageId table, const engine::Layout& layout,
                                        const plan::Changes& changes, const RowSet& rows, Stamp stamp);
/// Does the same for new rows, which have a column for each field.
std::optional<ChangedRows> added_rows(engine::ColumnStore& store, StorageId table, const engine::Layout& layout,
                                      const plan::Columns& fields, const RowSet& rows, Stamp stamp);

}  // namespace firn::runtime
