#pragma once

#include <duckdb.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "types/calendar.h"
#include "types/type.h"
#include "types/value.h"

// Cells of DuckDB's flat vectors.
namespace firn::engine::duck {

/// Owns a handle of the C API, which `Destroy` takes by address.
template <class Pointer, void (*Destroy)(Pointer*)>
struct HandleDeleter {
  void operator()(Pointer handle) const { Destroy(&handle); }
};
template <class Pointer, void (*Destroy)(Pointer*)>
using OwnedHandle = std::unique_ptr<std::remove_pointer_t<Pointer>, HandleDeleter<Pointer, Destroy>>;
using OwnedType = OwnedHandle<duckdb_logical_type, duckdb_destroy_logical_type>;

inline OwnedType plain_type(duckdb_type id) { return OwnedType(duckdb_create_logical_type(id)); }
/// The type of a time that may have nanoseconds.
inline OwnedType fine_time_type() {
  return OwnedType(duckdb_create_decimal_type(kMaxPrecision, kNanosecondScale - kMicrosecondScale));
}

/// Reads a vector by the type it really has, since a NUMBER may come in any width.
class VectorReader {
 public:
  explicit VectorReader(duckdb_vector vector);

  [[nodiscard]] bool is_null(idx_t row) const {
    return type_ == DUCKDB_TYPE_SQLNULL || (validity_ != nullptr && ((validity_[row / 64] >> (row % 64)) & 1U) == 0);
  }
  /// A number's digits, or a date's days.
  [[nodiscard]] Int128 integer(idx_t row) const {
    if (bytes_ == 8) return cell<std::int64_t>(row);
    if (bytes_ == 16) {
      const auto& wide = cell<duckdb_hugeint>(row);
      return (Int128{wide.upper} << 64) | wide.lower;
    }
    if (bytes_ == 4) return cell<std::int32_t>(row);
    return bytes_ == 2 ? cell<std::int16_t>(row) : Int128{cell<std::int8_t>(row)};
  }
  [[nodiscard]] int scale() const { return scale_; }
  [[nodiscard]] bool is_integer() const { return bytes_ != 0; }
  [[nodiscard]] std::size_t integer_size() const { return bytes_; }
  [[nodiscard]] bool is_text() const { return type_ == DUCKDB_TYPE_VARCHAR || type_ == DUCKDB_TYPE_BLOB; }
  [[nodiscard]] duckdb_type type() const { return type_; }
  /// A DATE, TIME, TIMESTAMP_NTZ or TIMESTAMP_LTZ.
  [[nodiscard]] FineTime time(idx_t row) const {
    if (type_ == DUCKDB_TYPE_DATE) return {checked_days(cell<std::int32_t>(row))};
    return scale_ == 0 ? FineTime{cell<Micros>(row)} : FineTime::of(integer(row));
  }
  [[nodiscard]] Int128 nanoseconds(idx_t row) const { return scale_ == 0 ? time(row).count() : integer(row); }
  /// A negative zero is read as zero, as it would be once it was stored.
  [[nodiscard]] double floating(idx_t row) const { return cell<double>(row) + 0.0; }
  [[nodiscard]] bool boolean(idx_t row) const { return cell<bool>(row); }
  [[nodiscard]] std::string_view text(idx_t row) const {
    const auto& value = cell<duckdb_string_t>(row).value;
    const std::size_t size = value.inlined.length;
    return {size <= sizeof value.inlined.inlined ? &value.inlined.inlined[0] : value.pointer.ptr, size};
  }
  /// Reuses the memory that `value` holds.
  void read(idx_t row, const Type& type, Value& value) const;

 private:
  static Micros checked_days(std::int32_t days) { return checked_time(Int128{days} * kMicrosPerDay); }
  template <class T>
  [[nodiscard]] const T& cell(idx_t row) const {
    return static_cast<const T*>(data_)[row];
  }

  const void* data_;
  const std::uint64_t* validity_;
  duckdb_type type_ = DUCKDB_TYPE_INVALID;
  int bytes_ = 0;
  int scale_ = 0;
};

/// The digits of a NUMBER of this type, from the engine's at `scale`. Throws if they are too many.
Int128 checked_digits(Int128 digits, int scale, const Type& type);

class VectorWriter {
 public:
  explicit VectorWriter(duckdb_vector vector);

  /// Zero unless it holds integers.
  [[nodiscard]] std::size_t integer_size() const { return bytes_; }
  void set_null(idx_t row);
  void set_integer(idx_t row, Int128 value) {
    if (bytes_ == 8) {
      cell<std::int64_t>(row) = static_cast<std::int64_t>(value);
    } else if (bytes_ == 16) {
      cell<duckdb_hugeint>(row) = {static_cast<std::uint64_t>(value), static_cast<std::int64_t>(value >> 64)};
    } else {
      cell<std::int32_t>(row) = static_cast<std::int32_t>(value);
    }
  }
  /// Drops what the vector's type does not hold: the nanoseconds from a BIGINT, and the time of day from a DATE.
  void set_time(idx_t row, FineTime time) {
    if (bytes_ == 4) return set_integer(row, floor_divide(time.micros, kMicrosPerDay));
    set_integer(row, bytes_ == 8 ? time.micros : time.count());
  }
  void set_floating(idx_t row, double value) { cell<double>(row) = value; }
  void set_boolean(idx_t row, bool value) { cell<bool>(row) = value; }
  /// Requires valid UTF-8 in a VARCHAR.
  void set_text(idx_t row, std::string_view text);
  /// The text of an earlier row, without a copy of its bytes.
  void share_text(idx_t row, idx_t earlier) { cell<duckdb_string_t>(row) = cell<duckdb_string_t>(earlier); }
  void set(idx_t row, const Type& type, const Value& value);

 private:
  template <class T>
  T& cell(idx_t row) {
    return static_cast<T*>(data_)[row];
  }

  duckdb_vector vector_;
  void* data_;
  int bytes_;
};

}  // namespace firn::engine::duck
