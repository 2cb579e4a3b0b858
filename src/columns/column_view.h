// Access to one column's rows, wherever they lie: in a ColumnVector, or in an engine's own vector. Kernels read and
// write through these classes, so no values are copied on the way to them.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "columns/column_vector.h"
#include "types/calendar.h"

namespace firn {

/// A time is a count of microseconds. One that holds nanoseconds has this many decimals.
inline constexpr int kFineTimeScale = kNanosecondScale - kMicrosecondScale;

/// Reads a column that it does not own, in the width that the column really has, since a NUMBER may come in any.
class ColumnView {
 public:
  enum class Form : std::uint8_t { Null, Integer, Date, Float, ByteBoolean, WordBoolean, Text, Other };

  struct Layout {
    const void* data = nullptr;
    Form form = Form::Other;
    /// The bytes in each value of an Integer or a Date, and otherwise zero.
    int integer_size = 0;
    int scale = 0;
    /// NULLs are marked by a clear bit in `validity` or a set byte in `nulls`. Either pointer may be null.
    const std::uint64_t* validity = nullptr;
    const std::uint8_t* nulls = nullptr;
  };

  explicit ColumnView(const Layout& layout) : layout_(layout) {}
  ColumnView(const ColumnVector& vector, const Type& type);

  [[nodiscard]] bool is_null(std::size_t row) const {
    if (layout_.form == Form::Null) return true;
    if (layout_.validity != nullptr) return ((layout_.validity[row / 64] >> (row % 64)) & 1U) == 0;
    return layout_.nulls != nullptr && layout_.nulls[row] != 0;
  }
  /// Returns a number's digits, or a date's days.
  [[nodiscard]] Int128 integer(std::size_t row) const {
    if (layout_.integer_size == 8) return cell<std::int64_t>(row);
    if (layout_.integer_size == 16) return cell<Int128>(row);
    if (layout_.integer_size == 4) return cell<std::int32_t>(row);
    return layout_.integer_size == 2 ? cell<std::int16_t>(row) : Int128{cell<std::int8_t>(row)};
  }
  [[nodiscard]] int scale() const { return layout_.scale; }
  [[nodiscard]] bool is_integer() const { return layout_.integer_size != 0; }
  [[nodiscard]] std::size_t integer_size() const { return layout_.integer_size; }
  [[nodiscard]] bool is_text() const { return layout_.form == Form::Text; }
  /// Reads a DATE, TIME, TIMESTAMP_NTZ or TIMESTAMP_LTZ.
  [[nodiscard]] FineTime time(std::size_t row) const {
    if (layout_.form == Form::Date) return {checked_time(integer(row) * kMicrosPerDay)};
    return scale() == 0 ? FineTime{cell<Micros>(row)} : FineTime::of(integer(row));
  }
  [[nodiscard]] Int128 nanoseconds(std::size_t row) const { return scale() == 0 ? time(row).count() : integer(row); }
  /// A negative zero is read as zero, as it would be once it was stored.
  [[nodiscard]] double floating(std::size_t row) const { return cell<double>(row) + 0.0; }
  [[nodiscard]] bool boolean(std::size_t row) const {
    return layout_.form == Form::WordBoolean ? cell<std::int64_t>(row) != 0 : cell<bool>(row);
  }
  [[nodiscard]] std::string_view text(std::size_t row) const {
    return static_cast<const StringRef*>(layout_.data)[row].view();
  }
  /// Reads a row into `value`, whose memory it reuses.
  void read(std::size_t row, const Type& type, Value& value) const;

 private:
  /// The value is copied out because an engine may align 128-bit integers to only eight bytes.
  template <class T>
  [[nodiscard]] T cell(std::size_t row) const {
    T value;
    std::memcpy(&value, static_cast<const char*>(layout_.data) + (row * sizeof value), sizeof value);
    return value;
  }

  Layout layout_;
};

/// Writes the rows of a column that already has room for them. Values of a fixed size are written in place, and only
/// NULLs and strings go through the column's owner.
class ColumnWriter {
 public:
  virtual ~ColumnWriter() = default;

  /// Returns zero unless the column holds integers.
  [[nodiscard]] std::size_t integer_size() const { return integer_size_; }
  virtual void set_null(std::size_t row) = 0;
  /// Copies the text, which must be valid UTF-8 in a VARCHAR.
  virtual void set_text(std::size_t row, std::string_view text) = 0;
  void set_integer(std::size_t row, Int128 value) {
    if (integer_size_ == 8) {
      static_cast<std::int64_t*>(data_)[row] = static_cast<std::int64_t>(value);
    } else if (integer_size_ == 16) {
      put(row, value);
    } else {
      static_cast<std::int32_t*>(data_)[row] = static_cast<std::int32_t>(value);
    }
  }
  /// Writes days to a column of four bytes, microseconds to one of eight, and nanoseconds to one of sixteen.
  void set_time(std::size_t row, FineTime time) {
    if (integer_size_ == 4) return set_integer(row, floor_divide(time.micros, kMicrosPerDay));
    set_integer(row, integer_size_ == 8 ? time.micros : time.count());
  }
  void set_floating(std::size_t row, double value) { put(row, value); }
  /// A boolean takes one byte.
  void set_boolean(std::size_t row, bool value) { put(row, value); }
  /// Gives a row the text of an earlier row, without a copy of its bytes.
  void share_text(std::size_t row, std::size_t earlier) { put(row, static_cast<const StringRef*>(data_)[earlier]); }
  void set(std::size_t row, const Type& type, const Value& value);

 protected:
  ColumnWriter(void* data, int integer_size) : data_(data), integer_size_(integer_size) {}

  template <class T>
  void put(std::size_t row, const T& value) {
    std::memcpy(static_cast<char*>(data_) + (row * sizeof value), &value, sizeof value);
  }

 private:
  void* data_;
  int integer_size_;
};

}  // namespace firn
