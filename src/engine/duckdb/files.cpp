#include "engine/duckdb/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/join.h"
#include "base/strings.h"
#include "engine/duckdb/feed.h"
#include "engine/duckdb/scalar/parquet_values.h"
#include "engine/duckdb/scalar/register.h"
#include "engine/duckdb/scalar/scalar.h"

namespace firn::engine::duck {
namespace {

using plan::FileSource;

/// This SQL gives Snowflake's name for the type that DuckDB calls `t`.
constexpr std::string_view kTypeName =
    "CASE WHEN t LIKE '%]' THEN 'ARRAY' WHEN t LIKE 'STRUCT%' OR t LIKE 'MAP%' THEN 'OBJECT'"
    " WHEN t IN('JSON','VARIANT') THEN 'VARIANT' WHEN t LIKE '%INT' OR t LIKE '%INTEGER' OR t LIKE 'DECIMAL%' THEN "
    "'NUMBER'"
    " WHEN t IN('FLOAT','DOUBLE') THEN 'FLOAT' WHEN t IN('BOOLEAN','DATE') THEN t WHEN t='BLOB' THEN 'BINARY'"
    " WHEN t LIKE 'TIMESTAMP%ZONE' OR t LIKE 'TIMESTAMPTZ%' THEN 'TIMESTAMP_LTZ' WHEN t LIKE 'TIMESTAMP%' THEN "
    "'TIMESTAMP_NTZ'"
    " WHEN t LIKE 'TIME%' THEN 'TIME' ELSE 'VARCHAR' END";

std::string print_paths(const FileSource& source) {
  return '[' + join_text(source.paths, ",", print_string) + "],hive_partitioning=false";
}

std::string_view compression(const FileSource& source) { return source.gzipped ? "gzip" : "uncompressed"; }

std::string print_csv(const FileSource& source, const plan::Columns& columns) {
  const std::string quote = print_string(source.quote ? std::string(1, *source.quote) : "");
  std::set<std::string> null_marks(source.null_marks.begin(), source.null_marks.end());
  null_marks.emplace();
  // Larger pieces leave row groups half full, and the next checkpoint then writes the whole load again.
  const std::string_view sizes = source.has_long_records ? ",max_line_size=16777216,buffer_size=16777216" : "";
  return fmt::format(
      R"(SELECT * FROM read_csv({},auto_detect=false,header={},delim={},quote={},escape={},skip={},nullstr=[{}],allow_quoted_nulls={},compression='{}'{},columns={{{}}}))",
      print_paths(source), source.header, print_string(std::string(1, source.delimiter)), quote, quote,
      source.skipped_lines, join_text(null_marks, ",", print_string), source.quoted_empty_is_null, compression(source),
      sizes,
      join_text(columns, ",", [](const plan::Column& column) { return print_column(column.id) + ":'VARCHAR'"; }));
}

constexpr std::string_view kInfinite = "firn_infinite_time";
constexpr std::string_view kHasNanoseconds = "firn_nanoseconds_in_";
constexpr std::string_view kReadParquet = "\nfirn_read_parquet";

/// Returns DuckDB's reason without the paths of the server's files, which it puts in quotes.
std::string reason_in(std::string_view message) {
  constexpr std::string_view kKind = "Error: ";
  std::string reason = utf8::encode(utf8::decode(message.substr(0, message.find('\n'))));
  if (const std::size_t kind = reason.find(kKind); kind != std::string::npos) reason.erase(0, kind + kKind.size());
  for (const std::string_view opening : {" '/", " \"/"}) {
    const std::size_t start = reason.find(opening);
    if (start != std::string::npos) reason.erase(start, reason.rfind(opening[1]) + 1 - start);
  }
  return std::string(utf8::prefix(reason, 200));
}

/// DuckDB fails alike on damage and on the parts of the format that it lacks, so this gives its reason and no verdict.
Error unreadable_parquet(std::string_view message) {
  if (message.find("not valid UTF8") != std::string_view::npos) {
    return {errc::kBadFile,
            "The Parquet file has text that is not UTF-8. If COPY or a query is to read bytes inside a struct or list "
            "as binary, set BINARY_AS_TEXT = FALSE."};
  }
  return {errc::kBadFile, fmt::format("Firn's Parquet reader cannot decode the file: {}", reason_in(message))};
}

std::string parquet_value(std::size_t position, const Type& type) {
  if (type.is_semi_structured()) {
    // The C API cannot read DuckDB's own VARIANT, so a value that holds one goes by way of JSON.
    return fmt::format(
        R"(CASE WHEN regexp_matches(typeof(#{0}),'(^|[ (])VARIANT($|[,)[])') THEN {1}(to_json(#{0})::VARCHAR,false) ELSE {2}(#{0}) END)",
        position, kernels::kernel_name(plan::Function::ParseJson), kParquetDocumentFunction);
  }
  if (type.has_time_of_day()) return fmt::format("{}(#{})", kParquetTimeFunction, position);
  if (type.kind == TypeKind::Date)
    return fmt::format("CASE WHEN isinf(#{0}) THEN error('{1}') ELSE #{0} END", position, kInfinite);
  return fmt::format("#{}::{}", position, print_type(type));
}

std::string print_parquet(const FileSource& source, const plan::Columns& columns) {
  std::size_t position = 0;
  const std::string values = join_text(columns, ",", [&](const plan::Column& column) {
    return parquet_value(++position, column.type) + " AS " + print_column(column.id);
  });
  // Read as one number, an INT96 would lose either its nanoseconds or the years far from 1970.
  return fmt::format("SELECT {} FROM read_parquet({},int96_as='struct'){}", values, print_paths(source),
                     source.numbered ? " WITH ORDINALITY" : "");
}

/// Parquet has one unit for a whole column. It is the microsecond, which reaches every year, unless a value needs more.
std::string time_in_parquet(const plan::Column& column, std::size_t position, const std::string& title, bool is_fine) {
  const std::string name = print_column(column.id);
  const std::string type = column.type.kind == TypeKind::TimestampLtz ? "TIMESTAMPTZ" : "TIMESTAMP";
  const bool is_time = column.type.kind == TypeKind::Time;
  if (is_fine) {
    return fmt::format("make_timestamp_ns({}({},{}))::{}_NS", kParquetNanosFunction, name, print_string(title),
                       is_time ? "TIME" : type);
  }
  const std::string micros = print_whole_micros(name, fmt::format("{}{}", kHasNanoseconds, position));
  return fmt::format("make_{}({}){}", type, micros, is_time ? "::TIME" : "");
}

std::string stored_in_parquet(const plan::Column& column) {
  const Type& type = column.type;
  std::string name = print_column(column.id);
  if (type.kind == TypeKind::Number) return fmt::format("{}::DECIMAL({},{})", name, type.precision, type.scale);
  if (type.is_semi_structured()) {
    name = fmt::format("{}({})", kernels::kernel_name(plan::Function::ToJson), name);
    // JSON has no `undefined`. Each of those, and each string, gets `null` after it; then the strings lose theirs.
    const std::string text = R"re(("(?:[^"\\]|\\.)*"))re";
    const std::string nulled = fmt::format(
        R"(regexp_replace(regexp_replace({0},'{1}|undefined','\1null','g'),'{1}null','\1','g'))", name, text);
    return fmt::format("coalesce(TRY_CAST({0} AS JSON),TRY_CAST({1} AS JSON),to_json({0}))", name, nulled);
  }
  return type.kind == TypeKind::Float ? name + "+0::DOUBLE" : name;
}

std::string print_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string print_parquet_columns(const FileSource& source, const plan::Columns& columns) {
  const auto digits = [](int group, int otherwise) {
    return fmt::format(R"(coalesce(TRY_CAST(regexp_extract(t,'^DECIMAL\((\d+), ?(\d+)\)$',{}) AS BIGINT),{}))", group,
                       otherwise);
  };
  return fmt::format(
      "SELECT n AS {},{} AS {},{} AS {},{} AS {} FROM (DESCRIBE FROM read_parquet({})) AS described(n,t)",
      print_column(columns.at(0).id), kTypeName, print_column(columns.at(1).id), digits(1, kMaxPrecision),
      print_column(columns.at(2).id), digits(2, 0), print_column(columns.at(3).id), print_paths(source));
}

}  // namespace

std::string print_file_scan(const plan::FileScan& scan, const plan::Columns& columns) {
  const FileSource& source = scan.source;
  switch (source.format) {
    case FileSource::Format::Csv:
      return print_csv(source, columns);
    case FileSource::Format::Parquet:
      return print_parquet(source, columns);
    case FileSource::Format::ParquetColumns:
      return print_parquet_columns(source, columns);
    case FileSource::Format::Fed:
      return fmt::format("SELECT * FROM {} AS fed({})", print_feed(*source.feed),
                         join_text(columns, ",", [](const plan::Column& column) { return print_column(column.id); }));
    case FileSource::Format::Lake:
      throw internal_error("Rows of a lake reached the embedded engine.");
    case FileSource::Format::JsonLines:
      break;
  }
  return fmt::format(
      "SELECT json::VARCHAR AS {} FROM read_json_objects({},format='newline_delimited',compression='{}')",
      print_column(columns.at(0).id), print_paths(source), compression(source));
}

std::string print_parquet_output(const std::string& select, const plan::Columns& columns,
                                 const plan::ParquetOutput& file, const std::set<std::size_t>& fine_columns) {
  constexpr std::array kCompressions{"uncompressed", "snappy", "gzip"};
  std::vector<std::string> values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (file.is_raw) {
      const bool is_packed = columns[i].type.kind == TypeKind::TimestampTz;
      values.push_back(fmt::format("{}::{} AS {}", print_column(columns[i].id),
                                   print_type(is_packed ? Type::number() : columns[i].type),
                                   print_name(file.names[i])));
      continue;
    }
    const std::string value = columns[i].type.has_time_of_day()
                                  ? time_in_parquet(columns[i], i, file.names[i], fine_columns.contains(i))
                                  : stored_in_parquet(columns[i]);
    values.push_back(value + " AS " + print_name(file.names[i]));
  }
  return fmt::format("COPY (SELECT {} FROM ({})) TO {} (FORMAT parquet, COMPRESSION {}, USE_TMP_FILE false)",
                     join_text(values, ","), select, print_string(file.path),
                     kCompressions.at(static_cast<std::size_t>(file.compression)));
}

std::optional<std::size_t> column_with_nanoseconds(duckdb_error_type type, std::string_view message) {
  const std::string text = translate_error(type, message).what();
  if (!text.starts_with(kHasNanoseconds)) return std::nullopt;
  return std::stoul(text.substr(kHasNanoseconds.size()));
}

std::string with_source_of_failure(std::string_view sql, duckdb_error_type type, std::string_view message) {
  const bool has_no_kind = type == DUCKDB_ERROR_INVALID || type == DUCKDB_ERROR_INVALID_INPUT;
  return fmt::format("{}{}", message,
                     has_no_kind && sql.find(" read_parquet([") != std::string_view::npos ? kReadParquet : "");
}

std::optional<Error> blame_file(std::string_view message) {
  return message.ends_with(kReadParquet) ? std::optional(unreadable_parquet(message)) : std::nullopt;
}

std::optional<Error> translate_file_error(std::string_view message) {
  const std::string_view first_line = message.substr(0, message.find('\n'));
  const auto says = [&](std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(signs, [&](auto sign) { return first_line.find(sign) != std::string_view::npos; });
  };
  if (first_line.ends_with(kInfinite)) return Error(errc::kBadFile, "The file has an infinite date or timestamp.");
  if (says({"CSV", "Malformed JSON", "JSON file", "maximum_object_size", "GZIP", "No files found"}))
    return Error(errc::kBadFile, "The file is damaged, or is not in the format that it was read as.");
  if (says({"Parquet", "parquet", "magic bytes", "TProtocolException"})) return unreadable_parquet(message);
  return std::nullopt;
}

}  // namespace firn::engine::duck
