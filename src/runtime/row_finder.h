#pragma once

#include "runtime/execution_setting.h"
#include "runtime/indexes/indexes.h"
#include "runtime/wanted_keys.h"

namespace firn::runtime {

/// Finds a table's rows for one run of a program: in an index if there is one, and otherwise in the column store. It
/// also decides which indexes are worth building. Each function throws OverCapacity past `most` rows.
class RowFinder {
 public:
  RowFinder(const Setting& setting, TableReader& reader, Indexes& indexes, Workspace& workspace)
      : setting_(setting), reader_(reader), indexes_(indexes), workspace_(workspace) {}

  [[nodiscard]] bool is_small(StorageId table) const { return reader_.rows_in(table) <= kMostRowsOfSmallTable; }
  [[nodiscard]] bool has_index(const plan::Scan& scan, const IndexShape& shape) const {
    return indexes_.has(scan.state.value().storage, shape);
  }
  /// Returns nothing if there is no such index, and it cannot be built at once.
  std::optional<RowBlock> from_index(const plan::Scan& scan, const IndexShape& shape, const WantedRows& wanted,
                                     std::size_t most);
  /// Returns the scan's rows that the lookup needs, and perhaps some more. For a statement it may throw Declined.
  RowBlock find(const Lookup& lookup, const plan::Scan& scan, const WantedKeys& wanted, std::size_t most);
  /// Says how many rows a lookup found, and how many of those passed its filters.
  void note_filtered(const Lookup& lookup, const plan::Scan& scan, std::size_t found, std::size_t passed);
  /// Says that a refresh had no key for this lookup. A later one will, so the index is built meanwhile.
  void note_unreached(const Lookup& lookup, const plan::Scan& scan);

 private:
  [[nodiscard]] const IndexShape& unordered_index(const Lookup& lookup, const plan::Scan& scan) const {
    return lookup.partial && has_index(scan, *lookup.partial) ? *lookup.partial : lookup.index;
  }
  RowBlock by_keys(const Lookup& lookup, const plan::Scan& scan, const WantedKeys& wanted, std::size_t most);
  RowBlock by_order(const Lookup& lookup, const plan::Scan& scan, const WantedKeys& wanted, std::size_t most);
  RowBlock from_store(const Lookup& lookup, const plan::Scan& scan, const WantedKeys& wanted);
  void ask_for(const IndexShape& shape, const plan::Scan& scan);

  const Setting& setting_;
  TableReader& reader_;
  Indexes& indexes_;
  Workspace& workspace_;
};

}  // namespace firn::runtime
