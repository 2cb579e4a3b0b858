#pragma once

#include <map>
#include <set>

#include "base/ids.h"
#include "engine/memory/row_set.h"

namespace firn::engine::memory {

/// The fields by which rows are looked up, in order of their ids.
using KeyFields = std::vector<FieldId>;

/// Rows of a table, with a column for each of `fields`.
struct FieldRows {
  const RowSet& row_set;
  const plan::Columns& columns;
  const std::vector<FieldId>& fields;
};

/// A copy of some fields of a table, with a hash index on the row id and on each key. It is for one thread.
class Mirror {
 public:
  /// `types` must have the row id's type too.
  Mirror(const std::map<FieldId, Type>& types, const std::set<KeyFields>& keys, std::size_t expected_rows);

  /// `rows` must have all of the mirror's fields.
  void insert(const FieldRows& rows);
  void remove(const ColumnVectorRef& row_ids);

  [[nodiscard]] bool covers(const std::vector<FieldId>& fields, const KeyFields& key) const;
  /// Returns, in order, the rows that have one of these distinct values of the key, and perhaps a few more. With no key
  /// it returns all rows.
  Rows find(const KeyFields& key, const std::vector<ColumnVectorRef>& values, std::size_t count);
  /// Long strings of the result lie in the mirror.
  [[nodiscard]] RowSet read(const Rows& rows, const std::vector<FieldId>& fields, const plan::Columns& columns) const;

  [[nodiscard]] std::size_t rows() const { return live_; }
  [[nodiscard]] std::size_t bytes() const;
  /// Removed rows keep their room, so in time a new copy is due.
  [[nodiscard]] bool needs_rebuild() const;

 private:
  struct Index {
    struct Entry {
      std::uint32_t next, tag;
    };
    Rows heads;
    Buffer<Entry> entries;
  };

  /// Calls `visit` with each live row whose hash may be one of these, and with the position of that hash.
  template <class Visit>
  void probe(Index& index, const Hashes& hashes, const Visit& visit);

  std::map<FieldId, Type> types_;
  std::map<FieldId, ColumnVector> columns_;
  std::map<KeyFields, Index> indexes_;
  std::vector<bool> removed_;
  StringArena arena_;
  std::size_t live_ = 0;
  std::size_t room_;
};

}  // namespace firn::engine::memory
