// Turns one staged file into a plan of rows, for COPY and for queries on stages.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bind/environment.h"
#include "files/parquet_file.h"
#include "files/records.h"
#include "ingest/stage_files.h"
#include "plan/lake_rows.h"

namespace firn::ingest {

/// What the caller wants from each record of a file.
struct RowRequest {
  enum class Reader : std::uint8_t {
    Engine,    ///< Uses the engine's parallel reader if the file is large and plain, and is otherwise like Exact.
    Exact,     ///< A malformed record is an error.
    Tolerant,  ///< A malformed record is a row that says so.
  };

  Reader reader = Reader::Exact;
  /// The values are $1 to $width, unless there are `names`.
  std::size_t width = 0;
  /// Whether a CSV record with another number of fields than `width`, or than its header, is malformed.
  bool checks_width = false;
  std::vector<std::string> names;
  bool ignores_case = false;
  /// The wanted METADATA$ columns. Any other name in this list is ignored.
  std::vector<std::string> metadata;
};

/// The conditions that a well-formed record must also meet.
struct RecordShape {
  std::optional<std::size_t> fields;
  bool has_header = false;
  bool is_object = false;

  /// Gives the record a fault if it does not meet the conditions.
  void check(files::Record& record) const;
};

struct StagedRows {
  bind::FileRows rows;
  /// With the tolerant reader, these give each record's number and whether it is malformed.
  plan::ExprRef number, malformed;
  /// For CSV, this has the field that each value comes from.
  std::vector<std::optional<std::size_t>> positions;
  RecordShape shape;
  /// If the engine's reader is used, it must give this many rows.
  std::optional<std::int64_t> count;
};

/// One file of a stage, to be read in a format.
struct StagedFile {
  files::FileInfo info;
  std::string key;  ///< The value of METADATA$FILENAME.
  files::Format format;
  std::filesystem::path working_folder;
  /// If this is set, the object stands for these Parquet files, which the cluster reads where they lie.
  std::optional<plan::LakeRows> in_lake;

  StagedFile(const execution::SessionState& state, const StageFiles& stage, files::FileInfo file,
             files::Format read_as);

  [[nodiscard]] StagedRows rows(storage::Statement& statement, const RowRequest& request) const;
  /// Opens a file of any format but Parquet. The reader's errors name the file as the stage does.
  [[nodiscard]] std::unique_ptr<files::RecordReader> open() const;
  /// Returns the columns of a table that would hold a Parquet or Avro file.
  [[nodiscard]] std::vector<files::DeclaredColumn> declared_columns(storage::Statement& statement) const;
};

/// Returns a function that runs plans in the statement, which it must not outlive.
files::ParquetFile::Query query_in(storage::Statement& statement);

/// Returns an error with `message`, and below it the file and the place in the file.
Error error_in_file(ErrorCode code, std::string_view message, std::string_view file,
                    const std::optional<files::Place>& place, std::int64_t row, std::string_view column = {});

}  // namespace firn::ingest
