// A segment is some tens of thousands of an index's rows, sorted by key word and packed into bytes that never change.
//
// Each column becomes one or more lanes of integers, and each lane keeps only its distance from the segment's least
// value, in as few bits as that needs. A row's lanes lie side by side, so a lookup touches one cache line for all its
// columns. A directory leads from the high bits of a word to the first row that has them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "columns/id_set.h"
#include "runtime/indexes/shape.h"

namespace firn::runtime {

/// Packs these rows, which must be in the order of their words. There must be at least one.
std::string pack_segment(const Words& words, const std::vector<const ColumnVector*>& columns,
                         std::span<const std::uint32_t> rows);

/// Reads a packed segment in place.
class Segment {
 public:
  /// The bytes must be aligned to eight.
  explicit Segment(std::string_view bytes);

  /// Returns whether a column has only values of 64 bits, and no NULL. As a key, it then has a word for each value.
  [[nodiscard]] bool has_plain_words(std::size_t column) const;
  /// Adds to `rows` those that have one of the words, which must be in order, and whose id is not in `gone`. With
  /// `first_only` it adds one row for each word. Stops soon after `rows` has more than `most`.
  void find(std::span<const std::int64_t> words, const IdSet& gone, bool first_only, std::size_t most,
            Rows& rows) const;
  /// Returns all rows whose id is not in `gone`.
  [[nodiscard]] Rows live_rows(const IdSet& gone) const;
  /// Appends these rows of one column. Long strings lie in the segment.
  void read(std::size_t column, std::span<const std::uint32_t> rows, ColumnVector& to) const;

  [[nodiscard]] std::uint32_t rows() const;
  /// Returns a row's stamp or its id.
  [[nodiscard]] std::int64_t word(std::size_t column, std::uint32_t row) const;
  /// Returns a row's last column, which in an ordered index is its sort key.
  [[nodiscard]] StringRef sort_key(std::uint32_t row) const;

  struct Header;
  struct Lane;
  struct Column;

 private:
  [[nodiscard]] std::int64_t value(const Lane& lane, std::uint32_t row) const;
  [[nodiscard]] StringRef text(const Column& stored, std::uint32_t row) const;

  const Header* header_;
  const Lane* lanes_;
  const Column* columns_;
  const std::uint32_t* directory_;
  const char* rows_;
  const char* heap_;
};

}  // namespace firn::runtime
