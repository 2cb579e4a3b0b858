#include "engine/duckdb/scalar/parquet_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/strings.h"
#include "engine/duckdb/scalar/register.h"
#include "files/inference.h"
#include "files/parquet_schema.h"
#include "plan/file_source.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::engine::duck {
namespace {

/// Copies a string that the C API has allocated, and frees it.
std::string taken_text(char* text) {
  const std::unique_ptr<char, decltype(&duckdb_free)> owned(text, duckdb_free);
  return text == nullptr ? "" : text;
}

Error infinite_time() { return {errc::kBadFile, "The file has an infinite date or timestamp."}; }

/// DuckDB takes the greatest and the least number for infinite, but as nanoseconds those are real instants, which
/// pandas uses for "open".
FineTime parquet_time(const VectorReader& vector, idx_t row) {
  constexpr int kOffsetBits = 24;
  const duckdb_type type = vector.type();
  const Int128 count = vector.integer(row);
  if (type == DUCKDB_TYPE_TIMESTAMP_NS || type == DUCKDB_TYPE_TIMESTAMP_TZ_NS || type == DUCKDB_TYPE_TIME_NS)
    return FineTime::of(count);
  if (type == DUCKDB_TYPE_TIME_TZ) return {static_cast<Micros>(static_cast<std::uint64_t>(count) >> kOffsetBits)};
  constexpr std::int64_t kInfinity = std::numeric_limits<std::int64_t>::max();
  if (count >= kInfinity || count <= -kInfinity) throw infinite_time();
  const Micros unit = type == DUCKDB_TYPE_TIMESTAMP_S ? kMicrosPerSecond : 1;
  return {checked_time(count * (type == DUCKDB_TYPE_TIMESTAMP_MS ? kMicrosPerSecond / 1000 : unit))};
}

/// Reads a vector of any depth as canonical JSON.
class DocumentReader {
 public:
  explicit DocumentReader(duckdb_vector vector) : validity_(duckdb_vector_get_validity(vector)) {
    const OwnedType type(duckdb_vector_get_column_type(vector));
    type_ = duckdb_get_type_id(type.get());
    if (type_ == DUCKDB_TYPE_STRUCT) {
      open_members(vector, type);
      return;
    }
    data_ = duckdb_vector_get_data(vector);
    if (type_ == DUCKDB_TYPE_LIST || type_ == DUCKDB_TYPE_MAP) {
      parts_.emplace_back(duckdb_list_vector_get_child(vector));
    } else {
      cells_.emplace(vector);
      is_json_ = taken_text(duckdb_logical_type_get_alias(type.get())) == "JSON";
    }
  }

  [[nodiscard]] bool is_null(idx_t row) const {
    return type_ == DUCKDB_TYPE_SQLNULL || !duckdb_validity_row_is_valid(validity_, row);
  }

  [[nodiscard]] std::string document(idx_t row) const {
    if (is_null(row)) return std::string(json::kNull);
    if (cells_) return scalar(*cells_, row);
    if (is_int96_) return variant_of(int96(row).count(), Type::timestamp_ntz());
    if (type_ == DUCKDB_TYPE_STRUCT) return object(row);
    const auto [first, size] = cell<duckdb_list_entry>(row);
    const DocumentReader& items = parts_.front();
    if (type_ == DUCKDB_TYPE_LIST) {
      std::vector<std::string> elements;
      for (idx_t i = first; i < first + size; ++i) elements.push_back(items.document(i));
      return json::array(elements);
    }
    json::Members members;
    for (idx_t i = first; i < first + size; ++i)
      members.emplace_back(json::unquote(items.parts_.at(0).document(i)), items.parts_.at(1).document(i));
    return json::object(std::move(members));
  }

  /// Returns the timestamp of a struct of a date and a time of day, which is how the engine gives an INT96 whole.
  [[nodiscard]] FineTime int96(idx_t row) const {
    const Int128 day = parts_.at(0).cell<duckdb_date>(row).days;
    const FineTime time = FineTime::of(parts_.at(1).cell<std::int64_t>(row));
    return {checked_time((day * kMicrosPerDay) + time.micros), time.nanos};
  }

 private:
  void open_members(duckdb_vector vector, const OwnedType& type) {
    std::vector<std::string> written;
    for (idx_t i = 0; i < duckdb_struct_type_child_count(type.get()); ++i) {
      const std::string& name = written.emplace_back(taken_text(duckdb_struct_type_child_name(type.get(), i)));
      if (name.starts_with(files::kWideDecimalMark))
        wide_scale_ = parse_digits(std::string_view(name).substr(files::kWideDecimalMark.size()), 0).value_or(-1);
      names_.push_back(utf8::encode(utf8::decode(name.substr(0, name.find(files::kNamesakeMark)))));
      parts_.emplace_back(duckdb_struct_vector_get_child(vector, i));
    }
    is_int96_ = std::ranges::equal(written, files::kInt96Members) && parts_[0].type_ == DUCKDB_TYPE_DATE &&
                parts_[1].type_ == DUCKDB_TYPE_TIME_NS;
  }

  template <class T>
  [[nodiscard]] const T& cell(idx_t row) const {
    return static_cast<const T*>(data_)[row];
  }

  [[nodiscard]] std::string object(idx_t row) const {
    if (const DocumentReader& bytes = parts_.at(0); wide_scale_ && bytes.cells_ && bytes.cells_->is_text()) {
      if (bytes.is_null(row)) return std::string(json::kNull);
      return files::exact_decimal(bytes.cells_->text(row), static_cast<int>(*wide_scale_));
    }
    json::Members members;
    for (std::size_t i = 0; i < parts_.size(); ++i) members.emplace_back(names_[i], parts_[i].document(row));
    return json::object(std::move(members));
  }

  [[nodiscard]] std::string text(std::string_view value) const {
    if (!is_json_) return json::string(value);
    std::string problem;
    if (std::optional<std::string> parsed = json::parse(value, &problem)) return *std::move(parsed);
    throw Error(errc::kBadJson, "Error parsing JSON: " + problem);
  }

  /// DuckDB holds a UUID with its first bit turned, so that it sorts as a signed number.
  [[nodiscard]] std::string uuid(idx_t row) const {
    const auto [low, high] = cell<duckdb_hugeint>(row);
    std::string digits = fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(high) ^ (1ULL << 63U), low);
    for (const std::size_t dash : {20, 16, 12, 8}) digits.insert(dash, 1, '-');
    return json::string(digits);
  }

  [[nodiscard]] std::string interval(idx_t row) const {
    const OwnedHandle<duckdb_value, duckdb_destroy_value> value(duckdb_create_interval(cell<duckdb_interval>(row)));
    return json::string(taken_text(duckdb_get_varchar(value.get())));
  }

  [[nodiscard]] std::string scalar(const VectorReader& cells, idx_t row) const {
    switch (type_) {
      case DUCKDB_TYPE_BOOLEAN:
        return json::boolean(cells.boolean(row));
      case DUCKDB_TYPE_UTINYINT:
        return json::number(cell<std::uint8_t>(row));
      case DUCKDB_TYPE_USMALLINT:
        return json::number(cell<std::uint16_t>(row));
      case DUCKDB_TYPE_UINTEGER:
        return json::number(cell<std::uint32_t>(row));
      case DUCKDB_TYPE_UBIGINT:
        return json::number(cell<std::uint64_t>(row));
      case DUCKDB_TYPE_FLOAT:
        return json::floating(cell<float>(row) + 0.0);
      case DUCKDB_TYPE_DOUBLE:
        return json::floating(cells.floating(row));
      case DUCKDB_TYPE_VARCHAR:
        return text(cells.text(row));
      case DUCKDB_TYPE_BLOB:
      case DUCKDB_TYPE_GEOMETRY:
        return variant_of(std::string(cells.text(row)), Type::binary());
      case DUCKDB_TYPE_UUID:
        return uuid(row);
      case DUCKDB_TYPE_INTERVAL:
        return interval(row);
      case DUCKDB_TYPE_DATE:
        if (!duckdb_is_finite_date(cell<duckdb_date>(row))) throw infinite_time();
        return variant_of(Int128{cells.time(row).micros / kMicrosPerDay}, Type::date());
      case DUCKDB_TYPE_TIME:
      case DUCKDB_TYPE_TIME_NS:
      case DUCKDB_TYPE_TIME_TZ:
        return variant_of(parquet_time(cells, row).count(), Type::time());
      case DUCKDB_TYPE_TIMESTAMP:
      case DUCKDB_TYPE_TIMESTAMP_S:
      case DUCKDB_TYPE_TIMESTAMP_MS:
      case DUCKDB_TYPE_TIMESTAMP_NS:
        return variant_of(parquet_time(cells, row).count(), Type::timestamp_ntz());
      case DUCKDB_TYPE_TIMESTAMP_TZ:
      case DUCKDB_TYPE_TIMESTAMP_TZ_NS:
        return variant_of(parquet_time(cells, row).count(), Type::timestamp_ltz());
      default:
        break;
    }
    if (!cells.is_integer()) throw Error(errc::kBadFile, "A struct, list or map holds a type that Firn cannot read.");
    return json::number(cells.integer(row), cells.scale());
  }

  duckdb_type type_ = DUCKDB_TYPE_INVALID;
  std::uint64_t* validity_;
  const void* data_ = nullptr;
  /// This reader is set only for a value that has no parts.
  std::optional<VectorReader> cells_;
  bool is_json_ = false;
  bool is_int96_ = false;
  /// A struct's members. A list or a map has one part, for its items.
  std::vector<DocumentReader> parts_;
  std::vector<std::string> names_;
  std::optional<Int128> wide_scale_;
};

}  // namespace

void run_parquet_document(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    const DocumentReader values(duckdb_data_chunk_get_vector(input, 0));
    VectorWriter out(output);
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
      if (values.is_null(row)) {
        out.set_null(row);
      } else {
        out.set_text(row, values.document(row));
      }
    }
  } catch (...) {
    report_failure(info);
  }
}

void run_parquet_time(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    duckdb_vector times = duckdb_data_chunk_get_vector(input, 0);
    const idx_t count = duckdb_data_chunk_get_size(input);
    VectorWriter out(output);
    const auto write = [&](const auto& reader, auto read) {
      for (idx_t row = 0; row < count; ++row) {
        if (reader.is_null(row)) {
          out.set_null(row);
        } else {
          out.set_time(row, read(reader, row));
        }
      }
    };
    if (duckdb_get_type_id(OwnedType(duckdb_vector_get_column_type(times)).get()) == DUCKDB_TYPE_STRUCT) {
      write(DocumentReader(times), [](const DocumentReader& reader, idx_t row) { return reader.int96(row); });
    } else {
      write(VectorReader(times), [](const VectorReader& reader, idx_t row) { return parquet_time(reader, row); });
    }
  } catch (...) {
    report_failure(info);
  }
}

}  // namespace firn::engine::duck
