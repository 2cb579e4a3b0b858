#pragma once

#include "runtime/operators/key_codes.h"

namespace firn::runtime {

/// The rows that have equal keys, NULL being equal to NULL. Groups are numbered as they first come.
class Groups {
 public:
  /// Each key must come from `comparable`. With no keys, all rows are one group. Throws Declined if two different keys
  /// hash alike.
  Groups(std::vector<ColumnVectorRef> keys, std::size_t rows);

  [[nodiscard]] std::size_t count() const { return first_.size(); }
  /// Returns the group of each row.
  [[nodiscard]] const Rows& of_rows() const { return of_rows_; }
  /// Returns the first row of each group.
  [[nodiscard]] const Rows& first_rows() const { return first_; }
  /// Returns the group that each of some other rows would be in, or kNoRow.
  [[nodiscard]] Rows find(const std::vector<ColumnVectorRef>& keys, std::size_t rows) const;

  struct Members {
    /// All rows, group after group.
    Rows rows;
    /// Where each group starts among them, and where the last ends.
    Rows starts;
  };
  [[nodiscard]] Members members() const;

 private:
  /// Returns false if rows with different keys have one code.
  bool group_by_codes();
  [[nodiscard]] std::size_t home_of(std::uint64_t code) const;
  [[nodiscard]] std::size_t slot_for(std::uint64_t code) const;
  void grow(std::uint32_t groups);
  /// Replaces each group whose keys are not the row's with kNoRow. Returns whether there was one.
  bool drop_unequal(const std::vector<ColumnVectorRef>& keys, Rows& groups) const;

  std::vector<ColumnVectorRef> keys_;
  KeyCoding coding_;
  Rows of_rows_, first_;
  /// The code of each group.
  Codes codes_;
  /// This table holds the groups. It has a slot for each code if those are few, and is otherwise a hash table.
  Rows slots_;
  bool is_direct_ = false;
};

}  // namespace firn::runtime
