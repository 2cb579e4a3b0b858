#pragma once

#include <duckdb.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "columns/column_view.h"

// Reads and writes DuckDB's flat vectors.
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
inline OwnedType fine_time_type() { return OwnedType(duckdb_create_decimal_type(kMaxPrecision, kFineTimeScale)); }

/// Returns a view of the vector's own memory.
ColumnView view_of(duckdb_vector vector);

/// A view that also knows DuckDB's type, for values of a file, which may have any.
class VectorReader : public ColumnView {
 public:
  explicit VectorReader(duckdb_vector vector);

  [[nodiscard]] duckdb_type type() const { return type_; }

 private:
  VectorReader(duckdb_vector vector, const OwnedType& type);

  duckdb_type type_;
};

/// Returns the digits of a NUMBER of this type, from the engine's at `scale`. Throws if they are too many.
Int128 checked_digits(Int128 digits, int scale, const Type& type);

/// Copies a vector's rows. The long strings of the result still lie in the vector.
ColumnVector read_vector(duckdb_vector vector, std::size_t rows, const Type& type);

class VectorWriter final : public ColumnWriter {
 public:
  explicit VectorWriter(duckdb_vector vector);

  void set_null(std::size_t row) override;
  void set_text(std::size_t row, std::string_view text) override;

 private:
  duckdb_vector vector_;
};

}  // namespace firn::engine::duck
