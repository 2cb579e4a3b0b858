#include "files/parquet_in_lake.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/strings.h"
#include "files/parquet_numbers.h"
#include "files/thrift.h"

namespace firn::files {
namespace {

using plan::LakeColumn;

LakeColumn stored_as(const Type& type, std::string stored_type, LakeColumn::Form form = LakeColumn::Form::Plain) {
  return {"", type, form, std::move(stored_type)};
}

std::optional<LakeColumn> timestamp_column(const thrift::Struct& timestamp) {
  const bool is_utc = timestamp.flag(parquet::kIsAdjustedToUtc);
  const Type type = is_utc ? Type::timestamp_ltz() : Type::timestamp_ntz();
  if (timestamp.part(parquet::kUnit).has(parquet::kNanos))
    return stored_as(type, "long", LakeColumn::Form::Nanoseconds);
  return stored_as(type, is_utc ? "timestamptz" : "timestamp");
}

std::optional<LakeColumn> flat_column(const thrift::Struct& element) {
  using namespace parquet;
  const std::optional<std::int64_t> physical = element.integer(kPhysicalType);
  const std::optional<std::int64_t> converted = element.integer(kConvertedType);
  const thrift::Struct logical = element.part(kLogicalType);
  if (!physical || element.integer(kRepetition) == kRepeated) return std::nullopt;
  if (converted == kConvertedDecimal) {
    const auto precision = static_cast<int>(element.integer(kPrecision).value_or(0));
    const auto scale = static_cast<int>(element.integer(kScale).value_or(0));
    if (precision < 1 || precision > kMaxPrecision || scale < 0 || scale > precision) return std::nullopt;
    return stored_as(Type::number(precision, scale), fmt::format("decimal({},{})", precision, scale));
  }
  if (logical.has(kLogicalTimestamp) && physical == kInt64) return timestamp_column(logical.part(kLogicalTimestamp));
  if (converted == kConvertedText && physical == kByteArray)
    return stored_as(Type::varchar(), "string", LakeColumn::Form::UncheckedText);
  if (converted == kConvertedDate) return stored_as(Type::date(), "date");
  const bool is_signed = converted >= kConvertedInt8 && converted <= kConvertedInt64;
  if (!is_signed && (converted || element.has(kLogicalType))) return std::nullopt;
  if (physical == kInt32) return stored_as(Type::counter(), "int");
  if (physical == kInt64) return stored_as(Type::number(), "long");
  if (physical == kBoolean) return stored_as(Type::boolean(), "boolean");
  if (physical == kFloat || physical == kDouble)
    return stored_as(Type::floating(), physical == kFloat ? "float" : "double");
  return physical == kByteArray ? std::optional(stored_as(Type::binary(), "binary")) : std::nullopt;
}

std::string remote_footer(const RemoteFile& file) {
  constexpr std::int64_t kUsualFooter = 64 << 10;
  constexpr std::int64_t kLargestFooter = 64 << 20;
  std::string end = file.tail(kUsualFooter);
  if (std::ssize(end) < parquet::kTrailerSize) throw Malformed();
  const std::int64_t size = parquet::footer_size(std::string_view(end).substr(end.size() - parquet::kTrailerSize));
  const std::int64_t wanted = size + parquet::kTrailerSize;
  if (wanted > std::ssize(end) && wanted <= kLargestFooter) end = file.tail(wanted);
  if (wanted > std::ssize(end)) throw Malformed();
  return end.substr(end.size() - static_cast<std::size_t>(wanted), static_cast<std::size_t>(size));
}

}  // namespace

std::optional<ParquetInLake> describe_in_lake(const FileInfo& file) try {
  const std::string footer = remote_footer(*file.remote);
  ByteReader reader{footer};
  const thrift::Struct metadata(reader);
  const std::vector<thrift::Struct> elements = metadata.list(parquet::kFileSchema);
  if (elements.size() < 2) return std::nullopt;
  ParquetInLake found{{}, {file.remote->url(), file.size, metadata.integer(parquet::kFileRows).value_or(0)}};
  // Trino finds columns by their ids if the file has any, and otherwise by their names, without case.
  const bool has_ids = elements[1].has(parquet::kFieldId);
  std::set<std::string> names;
  std::set<int> ids;
  for (const thrift::Struct& element : std::span(elements).subspan(1)) {
    std::optional<LakeColumn> column = flat_column(element);
    if (!column || element.has(parquet::kFieldId) != has_ids) return std::nullopt;
    column->name = element.text(parquet::kName);
    column->id = static_cast<int>(element.integer(parquet::kFieldId).value_or(std::ssize(found.columns) + 1));
    const bool is_ascii = std::ranges::all_of(column->name, [](char c) { return c >= ' ' && c <= '~'; });
    if (!is_ascii || column->name.empty() || column->id < 1 || !names.insert(ascii_lower(column->name)).second ||
        !ids.insert(column->id).second)
      return std::nullopt;
    found.columns.push_back(*std::move(column));
  }
  return found;
} catch (const Malformed&) {
  return std::nullopt;
}

}  // namespace firn::files
