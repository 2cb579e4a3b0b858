#include "engine/duckdb/scalar/vectors.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "engine/duckdb/scalar/scalar.h"
#include "types/decimal.h"

namespace firn::engine::duck {
namespace {

/// Returns the size of the integer that holds a value of this type; zero if none does.
int integer_bytes(duckdb_logical_type type) {
  const duckdb_type id = duckdb_get_type_id(type);
  switch (id == DUCKDB_TYPE_DECIMAL ? duckdb_decimal_internal_type(type) : id) {
    case DUCKDB_TYPE_TINYINT:
      return 1;
    case DUCKDB_TYPE_SMALLINT:
      return 2;
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_DATE:
      return 4;
    case DUCKDB_TYPE_BIGINT:
    case DUCKDB_TYPE_TIME:
    case DUCKDB_TYPE_TIME_NS:
    case DUCKDB_TYPE_TIME_TZ:
    case DUCKDB_TYPE_TIMESTAMP:
    case DUCKDB_TYPE_TIMESTAMP_S:
    case DUCKDB_TYPE_TIMESTAMP_MS:
    case DUCKDB_TYPE_TIMESTAMP_NS:
    case DUCKDB_TYPE_TIMESTAMP_TZ:
    case DUCKDB_TYPE_TIMESTAMP_TZ_NS:
      return 8;
    case DUCKDB_TYPE_HUGEINT:
      return 16;
    default:
      return 0;
  }
}

ColumnView::Form form_of(duckdb_type type) {
  using Form = ColumnView::Form;
  switch (type) {
    case DUCKDB_TYPE_SQLNULL:
      return Form::Null;
    case DUCKDB_TYPE_DATE:
      return Form::Date;
    case DUCKDB_TYPE_DOUBLE:
      return Form::Float;
    case DUCKDB_TYPE_BOOLEAN:
      return Form::ByteBoolean;
    case DUCKDB_TYPE_VARCHAR:
    case DUCKDB_TYPE_BLOB:
      return Form::Text;
    default:
      return Form::Other;
  }
}

ColumnView::Layout layout_of(duckdb_vector vector, const OwnedType& type) {
  const duckdb_type id = duckdb_get_type_id(type.get());
  ColumnView::Layout layout{.data = duckdb_vector_get_data(vector),
                            .form = form_of(id),
                            .integer_size = integer_bytes(type.get()),
                            .scale = id == DUCKDB_TYPE_DECIMAL ? duckdb_decimal_scale(type.get()) : 0,
                            .validity = duckdb_vector_get_validity(vector)};
  if (layout.form == ColumnView::Form::Other && layout.integer_size != 0) layout.form = ColumnView::Form::Integer;
  return layout;
}

static_assert(sizeof(StringRef) == sizeof(duckdb_string_t));

template <class Values, class Read>
Values read_each(std::size_t rows, const Read& read) {
  Values values(rows);
  for (std::size_t row = 0; row < rows; ++row) values[row] = read(row);
  return values;
}

template <class Values>
Values copied(duckdb_vector vector, std::size_t rows) {
  Values values(rows);
  std::memcpy(values.data(), duckdb_vector_get_data(vector), rows * sizeof values.front());
  return values;
}

/// Turns microseconds into nanoseconds, which take 128 bits only before 1677 and after 2262.
void to_nanoseconds(ColumnVector& cells) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max() / kNanosPerMicro;
  if (std::ranges::any_of(cells.words(), [](std::int64_t micros) { return micros > kMost || micros < -kMost; }))
    cells.widen();
  std::visit(
      []<class Values>(Values& values) {
        if constexpr (!std::is_same_v<Values, Strings>) {
          for (auto& count : values) count *= kNanosPerMicro;
        }
      },
      cells.values);
}

}  // namespace

ColumnView view_of(duckdb_vector vector) {
  return ColumnView(layout_of(vector, OwnedType(duckdb_vector_get_column_type(vector))));
}

VectorReader::VectorReader(duckdb_vector vector)
    : VectorReader(vector, OwnedType(duckdb_vector_get_column_type(vector))) {}

VectorReader::VectorReader(duckdb_vector vector, const OwnedType& type)
    : ColumnView(layout_of(vector, type)), type_(duckdb_get_type_id(type.get())) {}

ColumnVector read_vector(duckdb_vector vector, std::size_t rows, const Type& type) {
  const VectorReader reader(vector);
  ColumnVector cells;
  if (duckdb_vector_get_validity(vector) != nullptr || reader.is_null(0)) {
    cells.nulls = read_each<Buffer<std::uint8_t>>(rows, [&](idx_t row) { return reader.is_null(row); });
    if (std::ranges::find(cells.nulls, 0) == cells.nulls.end()) return ColumnVector::filled({}, type, rows);
    if (!cells.has_null()) cells.nulls.clear();
  }
  if (reader.is_text() != holds_text(type)) throw internal_error("The engine gave a value of an unexpected type.");
  if (reader.is_text()) {
    cells.values = copied<Strings>(vector, rows);
  } else if (type.kind == TypeKind::Number && reader.scale() != type.scale) {
    cells.values = read_each<WideWords>(rows, [&](idx_t row) {
      return reader.is_null(row) ? 0 : checked_digits(reader.integer(row), reader.scale(), type);
    });
  } else if (type.kind == TypeKind::Float || reader.integer_size() == sizeof(std::int64_t)) {
    cells.values = copied<Words>(vector, rows);
  } else if (reader.integer_size() == sizeof(Int128)) {
    cells.values = copied<WideWords>(vector, rows);
  } else if (reader.is_integer()) {
    cells.values = read_each<Words>(rows, [&](idx_t row) { return static_cast<std::int64_t>(reader.integer(row)); });
  } else {
    cells.values =
        read_each<Words>(rows, [&](idx_t row) { return reader.is_null(row) || !reader.boolean(row) ? 0 : 1; });
  }
  cells.clear_nulls();
  cells.narrow_if_possible();
  if (type.counts_nanoseconds() && reader.scale() == 0) to_nanoseconds(cells);
  return cells;
}

VectorWriter::VectorWriter(duckdb_vector vector)
    : ColumnWriter(duckdb_vector_get_data(vector),
                   integer_bytes(OwnedType(duckdb_vector_get_column_type(vector)).get())),
      vector_(vector) {}

void VectorWriter::set_null(std::size_t row) {
  duckdb_vector_ensure_validity_writable(vector_);
  duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector_), row);
}

void VectorWriter::set_text(std::size_t row, std::string_view text) {
  duckdb_unsafe_vector_assign_string_element_len(vector_, row, text.empty() ? "" : text.data(), text.size());
}

Int128 checked_digits(Int128 digits, int scale, const Type& type) {
  // The engine sums in 128 bits, which hold a little more than 38 digits.
  const std::optional<Int128> scaled = rescale({digits, scale}, type.scale);
  if (!scaled || !fits_precision(*scaled, kMaxPrecision)) {
    throw Error(errc::kOutOfRange, "Number out of representable range: type FIXED(38)");
  }
  return *scaled;
}

std::vector<Row> read_chunk(duckdb_data_chunk chunk, const plan::Columns& columns) {
  std::vector<Row> rows(duckdb_data_chunk_get_size(chunk), Row(columns.size()));
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const VectorReader reader(duckdb_data_chunk_get_vector(chunk, column));
    const Type& type = columns[column].type;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Value& value = rows[row][column];
      reader.read(row, type, value);
      auto* digits = std::get_if<Int128>(&value);
      if (digits != nullptr && type.kind == TypeKind::Number) *digits = checked_digits(*digits, reader.scale(), type);
    }
  }
  return rows;
}

}  // namespace firn::engine::duck
