#pragma once

#include <atomic>

#include "engine/duckdb/exchange.h"
#include "engine/engine.h"
#include "engine/memory/mirror.h"

namespace firn::engine::duck {

/// A change in memory, as the versions that it removes and those that it adds.
class ChangedRows {
 public:
  /// `changes` must have its previous versions. New rows take their ids from `last_row_id`.
  ChangedRows(const Layout& layout, const plan::Changes& changes, const memory::RowSet& rows, Stamp stamp,
              std::atomic<std::int64_t>& last_row_id);

  /// Returns null if the change removes no version.
  [[nodiscard]] ColumnVectorRef removed_ids() const;
  [[nodiscard]] memory::FieldRows added_fields() const { return {added.row_set, added_columns_, added_fields_}; }
  [[nodiscard]] std::string print_deletion(StorageId table, const Optimizations& optimizations) const;

  /// The removed versions have the row id and the previous version's columns.
  Offer removed;
  /// The added versions have the row id, which is never NULL, and the fields.
  Offer added;
  RowCounts counts;

 private:
  plan::Column row_id_, born_;
  Offer ids_;
  plan::Columns added_columns_;
  std::vector<FieldId> added_fields_;
};

}  // namespace firn::engine::duck
