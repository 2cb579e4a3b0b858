#pragma once

#include "runtime/indexes/shape.h"
#include "runtime/indexes/sorted_rows.h"

namespace firn::runtime {

/// The rows that an index has gained since its last run, in hash tables by key word and by row id. Those of an
/// ordered index are kept in order too.
class RecentRows {
 public:
  explicit RecentRows(const IndexShape& shape) : RecentRows(shape.types(), shape.key.is_ordered) {}

  /// `rows` has the index's columns, and `words` their key words.
  void insert(const RowBlock& rows, const Words& words);
  /// Ids that are not here are passed over.
  void remove(const Words& ids);
  /// Returns these columns of the rows that have one of the words. Long strings are copied into `arena`.
  RowBlock find(const Words& words, const std::vector<std::size_t>& columns, StringArena& arena);

  /// The result reads this object, and copies long strings into `arena`.
  [[nodiscard]] std::unique_ptr<SortedRows> sorted(StringArena& arena) const;

  /// Returns all the rows. Their long strings last as long as this object.
  [[nodiscard]] RowBlock all() const;

  [[nodiscard]] std::size_t rows() const { return live_; }
  [[nodiscard]] std::size_t bytes() const;

 private:
  /// A chained hash table over the rows' numbers.
  class Chains {
   public:
    /// Adds the next rows.
    void add(const Words& keys);
    /// Calls `visit` for each row that has one of the keys, newest first. Where it returns false, the row leaves the
    /// table.
    template <class Visit>
    void probe(const Words& keys, const Visit& visit);
    [[nodiscard]] std::int64_t key_of(std::uint32_t row) const { return entries_[row].key; }
    [[nodiscard]] std::size_t bytes() const;

   private:
    struct Entry {
      std::int64_t key;
      std::uint32_t next;
    };
    [[nodiscard]] std::uint32_t& head_for(std::int64_t key);
    void link(std::size_t first);

    Rows heads_ = Rows(16, kNoRow);
    Buffer<Entry> entries_;
  };

  class InOrder;

  RecentRows(const std::vector<Type>& types, bool is_ordered);
  [[nodiscard]] const Strings& sort_keys() const { return std::get<Strings>(columns_.back().values); }
  /// Adds the last rows, which have these sort keys, to `order_`.
  void add_to_order(const Strings& keys);
  [[nodiscard]] Rows live_rows() const;
  void compact();

  std::vector<Type> types_;
  bool is_ordered_;
  Rows order_;
  std::vector<ColumnVector> columns_;
  StringArena strings_;
  Chains by_word_, by_id_;
  /// A removed row stays in its word's chain until a lookup passes it.
  std::vector<bool> is_removed_;
  std::size_t live_ = 0;
};

}  // namespace firn::runtime
