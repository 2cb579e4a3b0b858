#include "server/drivers/result_arrow.h"

#include <nanoarrow/nanoarrow_ipc.hpp>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/strings.h"
#include "execution/result_pages.h"
#include "server/sessions/result_text.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/time_zone.h"

namespace firn::server {
namespace {

void check(ArrowErrorCode code) {
  if (code == ENOMEM) throw std::bad_alloc();
  if (code != NANOARROW_OK) throw internal_error("A result could not be written as Arrow.");
}

void describe(ArrowSchema& field, const char* name, const Type& type, int byte_length) {
  check(ArrowSchemaSetName(&field, name));
  nanoarrow::UniqueBuffer metadata;
  check(ArrowMetadataBuilderInit(metadata.get(), nullptr));
  const auto add = [&](const char* key, const std::string& value) {
    check(ArrowMetadataBuilderAppend(metadata.get(), ArrowCharView(key), ArrowCharView(value.c_str())));
  };
  add("logicalType", ascii_upper(wire_type(type)));
  add("precision", std::to_string(type.precision));
  add("scale", std::to_string(type.scale));
  add("charLength", std::to_string(type.length));
  add("byteLength", std::to_string(byte_length));
  check(ArrowSchemaSetMetadata(&field, reinterpret_cast<const char*>(metadata->data)));
}

/// Whether a time is sent as one count of its smallest unit, rather than as seconds and nanoseconds.
bool is_counted(const Type& type) {
  const int most_digits = type.kind == TypeKind::TimestampTz ? 3 : 7;
  return type.kind == TypeKind::Time || (type.is_timestamp() && type.scale <= most_digits);
}

/// Returns the members of a timestamp's struct, or none if the value is sent as a plain count.
std::vector<const char*> parts_of(const Type& type) {
  const bool zoned = type.kind == TypeKind::TimestampTz;
  if (!type.is_timestamp() || (is_counted(type) && !zoned)) return {};
  std::vector<const char*> parts{"epoch"};
  if (!is_counted(type)) parts.push_back("fraction");
  if (zoned) parts.push_back("timezone");
  return parts;
}

ArrowType plain_type(const Type& type) {
  if (is_counted(type)) return NANOARROW_TYPE_INT64;
  switch (type.kind) {
    case TypeKind::Boolean:
      return NANOARROW_TYPE_BOOL;
    case TypeKind::Number:
      return NANOARROW_TYPE_INT64;
    case TypeKind::Float:
      return NANOARROW_TYPE_DOUBLE;
    case TypeKind::Binary:
      return NANOARROW_TYPE_BINARY;
    case TypeKind::Date:
      return NANOARROW_TYPE_DATE32;
    default:
      return NANOARROW_TYPE_STRING;
  }
}

/// A NUMBER is 64 bits unless it is `wide`, since pandas makes objects of decimals.
void declare(ArrowSchema& field, const execution::ResultColumn& column, bool wide) {
  constexpr int kWideBytes = 16;
  constexpr int kWordBytes = 8;
  const Type& type = column.type;
  const std::vector<const char*> parts = parts_of(type);
  const int bytes = wide || (type.is_timestamp() && !is_counted(type)) ? kWideBytes : kWordBytes;
  if (!parts.empty()) {
    check(ArrowSchemaSetTypeStruct(&field, std::ssize(parts)));
    for (std::int64_t i = 0; i < field.n_children; ++i) {
      check(ArrowSchemaSetType(field.children[i], i == 0 ? NANOARROW_TYPE_INT64 : NANOARROW_TYPE_INT32));
      describe(*field.children[i], parts.at(i), type, bytes);
    }
  } else if (wide) {
    check(ArrowSchemaSetTypeDecimal(&field, NANOARROW_TYPE_DECIMAL128, kMaxPrecision, type.scale));
  } else {
    check(ArrowSchemaSetType(&field, plain_type(type)));
  }
  describe(field, column.name.c_str(), type, bytes);
}

/// Points an array's buffers at the cells, or at converted copies that it keeps.
class Filler {
 public:
  explicit Filler(std::size_t rows) : rows_(rows) {}

  void fill(ArrowArrayView& array, const ColumnVector& cells, const Type& type, int json_indent) {
    fill_nulls(array, cells);
    if (type.has_time_of_day()) {
      fill_times(array, cells, type);
    } else if (array.storage_type == NANOARROW_TYPE_DECIMAL128) {
      compute<Int128>(array, [&](std::size_t row) { return cells.integer(row); });
    } else if (type.kind == TypeKind::Number || type.kind == TypeKind::Float) {
      point(array, 1, std::span(cells.words()));
    } else if (type.kind == TypeKind::Boolean) {
      fill_bits(array, 1, [&](std::size_t row) { return cells.words()[row] != 0; });
    } else if (type.kind == TypeKind::Date) {
      compute<std::int32_t>(array, [&](std::size_t row) { return cells.words()[row]; });

    } else {
      fill_strings(array, cells, type, json_indent);
    }
  }

 private:
  template <class T>
  T& keep(T value) {
    const auto kept = std::make_shared<T>(std::move(value));
    kept_.push_back(kept);
    return *kept;
  }

  template <class T>
  static void point(ArrowArrayView& array, int buffer, std::span<T> items) {
    array.buffer_views[buffer].data.data = items.data();
    array.buffer_views[buffer].size_bytes = static_cast<std::int64_t>(items.size_bytes());
  }

  template <class T, class Cell>
  void compute(ArrowArrayView& array, const Cell& cell) {
    auto& items = keep(std::vector<T>(rows_));
    for (std::size_t row = 0; row < rows_; ++row) items[row] = static_cast<T>(cell(row));
    point(array, 1, std::span(items));
  }

  template <class Test>
  void fill_bits(ArrowArrayView& array, int buffer, const Test& test) {
    auto& bits = keep(std::vector<std::uint8_t>((rows_ + 7) / 8));
    for (std::size_t row = 0; row < rows_; ++row) bits[row / 8] |= (test(row) ? 1U : 0U) << (row % 8);
    point(array, buffer, std::span(bits));
  }

  void fill_nulls(ArrowArrayView& array, const ColumnVector& cells) {
    array.length = static_cast<std::int64_t>(rows_);
    // The writer takes the number of buffers from here, and nothing else.
    array.array = &keep(ArrowArray{.n_buffers = ArrowArrayViewGetNumBuffers(&array)});
    array.null_count = std::ranges::count(cells.nulls, 1);
    if (array.null_count > 0) fill_bits(array, 0, [&](std::size_t row) { return !cells.is_null(row); });
  }

  void fill_times(ArrowArrayView& array, const ColumnVector& cells, const Type& type) {
    const bool zoned = type.kind == TypeKind::TimestampTz;
    const auto time = [&](std::size_t row) {
      if (cells.is_null(row)) return FineTime{};
      return FineTime::of(zoned ? ZonedTime::unpack(cells.integer(row)).utc_nanoseconds() : cells.integer(row));
    };
    const auto seconds = [&](std::size_t row) { return floor_divide(time(row).micros, kMicrosPerSecond); };
    const auto fraction = [&](std::size_t row) { return extract_part(DatePart::Nanosecond, time(row)); };
    for (ArrowArrayView* child : std::span(array.children, array.n_children)) fill_nulls(*child, cells);
    if (is_counted(type)) {
      const auto per_second = static_cast<std::int64_t>(power_of_ten(type.scale));
      const auto unit = static_cast<std::int64_t>(power_of_ten(kNanosecondScale - type.scale));
      compute<std::int64_t>(zoned ? *array.children[0] : array,
                            [&](std::size_t row) { return (seconds(row) * per_second) + (fraction(row) / unit); });
    } else {
      compute<std::int64_t>(*array.children[0], seconds);
      compute<std::int32_t>(*array.children[1], fraction);
    }
    if (!zoned) return;
    compute<std::int32_t>(*array.children[array.n_children - 1], [&](std::size_t row) {
      return kOffsetBias + (cells.is_null(row) ? 0 : ZonedTime::unpack(cells.integer(row)).offset_minutes);
    });
  }

  void fill_strings(ArrowArrayView& array, const ColumnVector& cells, const Type& type, int json_indent) {
    auto& bytes = keep(std::string());
    auto& offsets = keep(std::vector<std::int32_t>(rows_ + 1));
    const bool is_json = type.is_semi_structured();
    for (std::size_t row = 0; row < rows_; ++row) {
      if (!cells.is_null(row)) bytes += is_json ? json::indented(cells.text(row), json_indent) : cells.text(row);
      offsets[row + 1] = static_cast<std::int32_t>(bytes.size());
    }
    if (bytes.size() > std::numeric_limits<std::int32_t>::max()) {
      throw Error(errc::kResource, "The result's values are too long for Arrow. Ask for it as JSON.");
    }
    point(array, 1, std::span(offsets));
    point(array, 2, std::span(bytes));
  }

  std::size_t rows_;
  std::vector<std::shared_ptr<void>> kept_;
};

std::string ipc_stream(const ArrowSchema& schema, const ArrowArrayView& rows, std::size_t likely_bytes) {
  std::string bytes;
  bytes.reserve(likely_bytes);
  ArrowIpcOutputStream output{
      .write =
          [](ArrowIpcOutputStream* self, const void* data, std::int64_t size, std::int64_t* written, ArrowError*) {
            try {
              static_cast<std::string*>(self->private_data)
                  ->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
            } catch (const std::bad_alloc&) {
              return ENOMEM;
            }
            *written = size;
            return NANOARROW_OK;
          },
      .release = [](ArrowIpcOutputStream* self) { self->release = nullptr; },
      .private_data = &bytes};
  nanoarrow::ipc::UniqueWriter writer;
  check(ArrowIpcWriterInit(writer.get(), &output));
  check(ArrowIpcWriterWriteSchema(writer.get(), &schema, nullptr));
  check(ArrowIpcWriterWriteArrayView(writer.get(), &rows, nullptr));
  check(ArrowIpcWriterWriteArrayView(writer.get(), nullptr, nullptr));
  return bytes;
}

}  // namespace

std::string rows_arrow(const execution::Result& result, const ColumnBatch& batch) {
  nanoarrow::UniqueSchema schema;
  ArrowSchemaInit(schema.get());
  check(ArrowSchemaSetTypeStruct(schema.get(), std::ssize(result.columns)));
  for (std::size_t i = 0; i < result.columns.size(); ++i) {
    // All of a result's pages have one schema.
    const bool wide = result.pages ? result.pages->is_wide(i) : batch.columns[i].is_wide();
    declare(*schema->children[i], result.columns[i], wide && result.columns[i].type.kind == TypeKind::Number);
  }
  nanoarrow::UniqueArrayView rows;
  check(ArrowArrayViewInitFromSchema(rows.get(), schema.get(), nullptr));
  rows->length = static_cast<std::int64_t>(batch.rows());
  rows->null_count = 0;
  Filler filler(batch.rows());
  for (std::size_t i = 0; i < result.columns.size(); ++i) {
    filler.fill(*rows->children[i], batch.columns[i], result.columns[i].type, result.json_indent);
  }
  return ipc_stream(*schema.get(), *rows.get(), batch.bytes() * 3 / 2);
}

}  // namespace firn::server
