#pragma once

#include <map>
#include <vector>

#include "plan/changes.h"
#include "runtime/indexes/key.h"
#include "runtime/indexes/words.h"

namespace firn::runtime {

/// What an index is looked up by, and the fields that it carries.
struct IndexShape {
  IndexKey key;
  /// This is `key.name()`. A table has at most one index of each name.
  std::string name;
  /// These always include the key's, the row id and the stamp. An index's rows have a column for each, in this order.
  /// Those of an ordered index have their sort key as a last column.
  std::map<FieldId, Type> fields{{plan::kStampField, Type::counter()}, {kRowIdField, Type::counter()}};

  static constexpr std::size_t kStampColumn = 0;
  static constexpr std::size_t kIdColumn = 1;

  /// Returns the shape that serves a scan, which must read the key's fields.
  static IndexShape of(const plan::Plan& scan, IndexKey key);

  void add(const IndexShape& more) { fields.insert(more.fields.begin(), more.fields.end()); }
  [[nodiscard]] bool covers(const IndexShape& wanted) const;
  [[nodiscard]] std::size_t column_of(FieldId field) const;
  [[nodiscard]] std::vector<Type> types() const;
  /// Returns a scan of the fields.
  [[nodiscard]] plan::PlanRef scan(const plan::TableState& state, std::optional<plan::Snapshot> except = {}) const;

  // These throw Declined if a computed term fails on a row.
  /// Returns those of the rows of `scan` that pass the key's filters.
  [[nodiscard]] RowBlock admitted(const RowBlock& rows) const;
  /// Returns the key word of each of an index's rows. In an ordered index they are all zero.
  [[nodiscard]] Words words_of(const RowBlock& rows) const;
  /// Returns the rows of `scan` with the sort keys that they lack, whose bytes `arena` keeps.
  [[nodiscard]] RowBlock with_sort_keys(RowBlock rows, StringArena& arena) const;
};

}  // namespace firn::runtime
