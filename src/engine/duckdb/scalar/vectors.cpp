#include "engine/duckdb/scalar/vectors.h"

#include "base/overloaded.h"
#include "engine/duckdb/scalar/scalar.h"
#include "types/decimal.h"

namespace firn::engine::duck {
namespace {

/// The size of the integer that holds a value of this type; zero if none does.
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

}  // namespace

VectorReader::VectorReader(duckdb_vector vector)
    : data_(duckdb_vector_get_data(vector)), validity_(duckdb_vector_get_validity(vector)) {
  const OwnedType type(duckdb_vector_get_column_type(vector));
  type_ = duckdb_get_type_id(type.get());
  bytes_ = integer_bytes(type.get());
  if (type_ == DUCKDB_TYPE_DECIMAL) scale_ = duckdb_decimal_scale(type.get());
}

void VectorReader::read(idx_t row, const Type& type, Value& value) const {
  if (is_null(row)) {
    value = std::monostate{};
  } else if (bytes_ != 0) {
    value = type.counts_nanoseconds() ? nanoseconds(row) : integer(row);
  } else if (type_ == DUCKDB_TYPE_DOUBLE) {
    value = floating(row);
  } else if (type_ == DUCKDB_TYPE_BOOLEAN) {
    value = boolean(row);
  } else if (type_ != DUCKDB_TYPE_VARCHAR && type_ != DUCKDB_TYPE_BLOB) {
    throw internal_error("The engine gave a value of an unexpected type.");
  } else if (auto* held = std::get_if<std::string>(&value)) {
    held->assign(text(row));
  } else {
    value.emplace<std::string>(text(row));
  }
}

VectorWriter::VectorWriter(duckdb_vector vector)
    : vector_(vector),
      data_(duckdb_vector_get_data(vector)),
      bytes_(integer_bytes(OwnedType(duckdb_vector_get_column_type(vector)).get())) {}

void VectorWriter::set_null(idx_t row) {
  duckdb_vector_ensure_validity_writable(vector_);
  duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector_), row);
}

void VectorWriter::set_text(idx_t row, std::string_view text) {
  duckdb_unsafe_vector_assign_string_element_len(vector_, row, text.empty() ? "" : text.data(), text.size());
}

void VectorWriter::set(idx_t row, const Type& type, const Value& value) {
  if (type.counts_nanoseconds() && !firn::is_null(value)) return set_time(row, FineTime::of(std::get<Int128>(value)));
  std::visit(
      Overloaded{[&](std::monostate) { set_null(row); }, [&](bool truth) { set_boolean(row, truth); },
                 [&](Int128 count) { set_integer(row, count); }, [&](double number) { set_floating(row, number); },
                 [&](const std::string& text) { set_text(row, text); }},
      value);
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
