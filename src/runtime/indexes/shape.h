#pragma once

#include <map>
#include <vector>

#include "plan/changes.h"
#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

/// The fields by which rows are looked up, in order of their ids. An index without any holds a small table whole.
using KeyFields = std::vector<FieldId>;

/// What an index is looked up by, and the fields that it carries.
struct IndexShape {
  KeyFields key;
  /// These always include the key's, the row id and the stamp. An index's rows have a column for each, in this order.
  std::map<FieldId, Type> fields{{plan::kStampField, Type::counter()}, {kRowIdField, Type::counter()}};

  static constexpr std::size_t kStampColumn = 0;
  static constexpr std::size_t kIdColumn = 1;

  /// Returns the shape that serves a scan, which must read the key's fields.
  static IndexShape of(const plan::Plan& scan, KeyFields key);

  void add(const IndexShape& more) { fields.insert(more.fields.begin(), more.fields.end()); }
  [[nodiscard]] bool covers(const IndexShape& wanted) const;
  [[nodiscard]] std::size_t column_of(FieldId field) const;
  [[nodiscard]] std::vector<Type> types() const;
  /// Returns a scan of the fields.
  [[nodiscard]] plan::PlanRef scan(const plan::TableState& state, std::optional<plan::Snapshot> except = {}) const;
  /// Returns the key word of each of an index's rows.
  [[nodiscard]] Words words_of(const RowBlock& rows) const;
};

/// An index finds rows by a 64-bit key word. That is the key itself if it is one number or time, so that keys which are
/// close stay close, and otherwise a hash. Different keys may share a word. Each key must come from `comparable`.
Words key_words(const std::vector<ColumnVectorRef>& keys, std::size_t rows);

/// Returns the rows in the order of their words, and those with one word in the order they have.
Rows sorted_rows(const Words& words);
/// Returns the words in order, each once.
Words sorted_distinct(Words words);

}  // namespace firn::runtime
