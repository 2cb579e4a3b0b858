#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bind/environment.h"
#include "files/parquet_file.h"
#include "files/records.h"
#include "ingest/stage_files.h"

namespace firn::ingest {

/// What is wanted of each record.
struct RowRequest {
  enum class Reader : std::uint8_t {
    Engine,    ///< The engine's own, which is parallel, if the file is large and plain. Otherwise as Exact.
    Exact,     ///< A malformed record is an error.
    Tolerant,  ///< A malformed record is a row that says so.
  };

  Reader reader = Reader::Exact;
  /// $1 to $width, unless there are `names`.
  std::size_t width = 0;
  /// Whether a CSV record with another number of fields than `width`, or than its header, is malformed.
  bool checks_width = false;
  std::vector<std::string> names;
  bool ignores_case = false;
  /// Names that are none of the METADATA$ columns are left out.
  std::vector<std::string> metadata;
};

/// What a record must be, beyond well formed.
struct RecordShape {
  std::optional<std::size_t> fields;
  bool has_header = false;
  bool is_object = false;

  /// Gives the record a fault if it is not.
  void check(files::Record& record) const;
};

struct StagedRows {
  bind::FileRows rows;
  /// For the tolerant reader.
  plan::ExprRef number, malformed;
  /// For CSV, the field that each value comes from.
  std::vector<std::optional<std::size_t>> positions;
  RecordShape shape;
  /// If the engine's reader is used, how many rows it must give.
  std::optional<std::int64_t> count;
};

/// One file of a stage, to be read in a format.
struct StagedFile {
  files::FileInfo info;
  std::string key;  ///< METADATA$FILENAME.
  files::Format format;
  std::filesystem::path working_folder;

  StagedFile(const execution::SessionState& state, const StageFiles& stage, files::FileInfo file,
             files::Format read_as);

  [[nodiscard]] StagedRows rows(storage::Statement& statement, const RowRequest& request) const;
  /// For all but Parquet. Its errors name the file as the stage does.
  [[nodiscard]] std::unique_ptr<files::RecordReader> open() const;
  /// For Parquet and Avro: the columns of a table that would hold the file.
  [[nodiscard]] std::vector<files::DeclaredColumn> declared_columns(storage::Statement& statement) const;
};

/// Runs its plans in the statement, which it must not outlive.
files::ParquetFile::Query query_in(storage::Statement& statement);

/// `message`, and below it the file and the place in it.
Error error_in_file(ErrorCode code, std::string_view message, std::string_view file,
                    const std::optional<files::Place>& place, std::int64_t row, std::string_view column = {});

}  // namespace firn::ingest
