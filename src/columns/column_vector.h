// The values of one column in memory. Results, array binds, kernels and the operators of runtime/operators/ all use it.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <variant>

#include "columns/buffer.h"
#include "columns/strings.h"
#include "types/type.h"
#include "types/value.h"

namespace firn {

/// Words hold the integers that types/value.h describes, booleans as 0 and 1, and the bits of floats.
using Words = Buffer<std::int64_t>;
/// A column has wide words if one of its integers needs more than 64 bits.
using WideWords = Buffer<Int128>;
using Strings = Buffer<StringRef>;

inline bool fits_word(Int128 value) { return value == static_cast<std::int64_t>(value); }
/// Whether values of the type are held as Strings.
bool holds_text(const Type& type);

/// A column vector knows neither its SQL type nor who owns its long strings. A NULL's value is zero, or empty.
struct ColumnVector {
  std::variant<Words, WideWords, Strings> values;
  /// There is a flag for each row, or none at all, which means that no row is NULL.
  Buffer<std::uint8_t> nulls;

  /// Returns `value` repeated. A long string stays where `value` has it.
  static ColumnVector filled(const Value& value, const Type& type, std::size_t rows);
  [[nodiscard]] std::size_t size() const;
  /// The count leaves out the bytes of long strings.
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] bool is_null(std::size_t row) const { return !nulls.empty() && nulls[row] != 0; }
  [[nodiscard]] bool has_null() const;
  [[nodiscard]] bool is_wide() const { return std::holds_alternative<WideWords>(values); }
  [[nodiscard]] const Words& words() const { return std::get<Words>(values); }
  [[nodiscard]] Int128 integer(std::size_t row) const {
    return is_wide() ? std::get<WideWords>(values)[row] : Int128{words()[row]};
  }
  [[nodiscard]] std::string_view text(std::size_t row) const { return std::get<Strings>(values)[row].view(); }
  [[nodiscard]] Value value(std::size_t row, const Type& type) const;

  // These add one row. A vector that has only NULLs so far takes a value of any kind.
  void add_null();
  void add_integer(Int128 integer);
  void add_text(std::string_view text, StringArena& arena);
  void add(const Value& value, StringArena& arena);

  /// Adds the rows of a vector of the same type. Long strings are copied into `arena` if there is one.
  void append(const ColumnVector& more, StringArena* arena = nullptr);
  /// Removes the rows, and keeps their room.
  void clear();
  void widen();
  void narrow_if_possible();
  /// Resets the value of each NULL, after a computation that took no notice of them.
  void clear_nulls();
  /// Turns each negative zero of a FLOAT column into zero, as storing it in a table does.
  void clear_negative_zeros();
};
using ColumnVectorRef = std::shared_ptr<const ColumnVector>;

inline ColumnVectorRef share(ColumnVector vector) { return std::make_shared<const ColumnVector>(std::move(vector)); }

/// Calls `action` with the values of two columns of one type, in the same width.
template <class Action>
auto with_both(const ColumnVector& first, const ColumnVector& second, const Action& action) {
  const auto alike = [&](const ColumnVector& one, const ColumnVector& other) {
    return std::visit(
        [&]<class Values>(const Values& values) { return action(values, std::get<Values>(other.values)); }, one.values);
  };
  if (first.values.index() == second.values.index()) return alike(first, second);
  const bool first_is_narrow = std::holds_alternative<Words>(first.values);
  ColumnVector wide = first_is_narrow ? first : second;
  wide.widen();
  return first_is_narrow ? alike(wide, second) : alike(first, wide);
}

}  // namespace firn
