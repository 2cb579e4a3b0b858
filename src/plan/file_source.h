#pragma once

// Describes the files that a plan reads or writes.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "types/type.h"
#include "types/value.h"

namespace firn {
struct ColumnBatch;
}

namespace firn::plan {

struct LakeRows;

/// Rows that Firn reads itself, and hands to the engine as it asks for them.
struct Feed {
  /// Fills the row, and returns false after the last. May throw.
  using Next = std::function<bool(Row&)>;

  std::vector<Type> types;
  std::function<Next()> open;
  /// If the rows are all in memory, this has them too, so that an engine can take them by column.
  std::shared_ptr<const ColumnBatch> batch;
};

/// Files to read rows from. Text is UTF-8.
struct FileSource {
  enum class Format : std::uint8_t {
    Csv,        ///< A VARCHAR for each field, quoted as in RFC 4180. An empty field is NULL.
    JsonLines,  ///< One VARCHAR: each line's document.
    Parquet,    ///< The file's columns by position, in the types that ParquetColumns gives.
    /// Two VARCHARs and two NUMBERs for each column of a Parquet file, in order: its name, the name of its type without
    /// parameters, and its precision and scale if that is NUMBER.
    ParquetColumns,
    Fed,   ///< The columns of `feed`.
    Lake,  ///< The columns of `lake`.
  };
  std::vector<std::string> paths;
  Format format = Format::Csv;
  bool gzipped = false;
  std::shared_ptr<const Feed> feed;
  std::shared_ptr<const LakeRows> lake;
  /// Keeps a temporary copy among `paths` from being deleted.
  std::shared_ptr<const void> keeper;
  /// For Parquet, whether a last column numbers the rows from 1.
  bool numbered = false;

  // The remaining options are for CSV.
  char delimiter = ',';
  std::optional<char> quote = '"';
  std::int64_t skipped_lines = 0;
  /// Texts that are NULL, as an empty field is.
  std::vector<std::string> null_marks;
  bool header = true;
  bool quoted_empty_is_null = false;
  /// Unless this is set, a record of more than a megabyte may be an error.
  bool has_long_records = false;
};

struct ParquetOutput {
  enum class Compression : std::uint8_t { None, Snappy, Gzip };

  std::string path;
  std::vector<std::string> names;
  Compression compression = Compression::Snappy;
  /// Whether the file is for a cluster to load. It then has semi-structured values as their stored text, and times as
  /// microseconds with three decimals.
  bool is_raw = false;
};

}  // namespace firn::plan
