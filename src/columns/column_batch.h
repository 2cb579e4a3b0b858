#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "types/type.h"
#include "types/value.h"

namespace firn {

/// The values of one column, laid end to end. They mean what base/value.h says.
struct ColumnCells {
  std::vector<std::uint8_t> nulls;
  /// An integer's low half, a truth, a double's bits, or where a string ends in `bytes`.
  std::vector<std::int64_t> words;
  /// The integers' high halves. Empty while all fit in 64 bits.
  std::vector<std::int64_t> high;
  std::string bytes;

  void add_null() { add_word(static_cast<std::int64_t>(bytes.size()), true); }
  void add_integer(Int128 value) {
    if (value == static_cast<std::int64_t>(value)) {
      add_word(static_cast<std::int64_t>(value));
    } else {
      add_wide(value);
    }
  }
  void add_text(std::string_view value) {
    bytes += value;
    add_word(static_cast<std::int64_t>(bytes.size()));
  }
  void add_float(double value);
  void add(const Value& value);

  [[nodiscard]] bool is_wide() const { return !high.empty(); }
  [[nodiscard]] Int128 integer(std::size_t row) const {
    return is_wide() ? (Int128{high[row]} << 64) | static_cast<std::uint64_t>(words[row]) : Int128{words[row]};
  }
  [[nodiscard]] std::string_view text(std::size_t row) const;
  [[nodiscard]] Value value(std::size_t row, const Type& type) const;

 private:
  void add_word(std::int64_t word, bool null = false) {
    nulls.push_back(null ? 1 : 0);
    words.push_back(word);
    if (is_wide()) high.push_back(word < 0 ? -1 : 0);
  }
  void add_wide(Int128 value);
};

/// Rows stored by column, which for many rows is several times smaller and quicker than a Row for each.
struct ColumnBatch {
  std::vector<ColumnCells> columns;

  static ColumnBatch of(const std::vector<Row>& rows, std::size_t width);
  [[nodiscard]] std::size_t rows() const { return columns.empty() ? 0 : columns.front().nulls.size(); }
  [[nodiscard]] std::size_t bytes() const;
  void append_to(std::vector<Row>& out, const std::vector<Type>& types) const;
  /// Keeps the columns and their memory.
  void clear();
};

}  // namespace firn
