#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/watch.h"
#include "files/column_profile.h"
#include "ingest/loader/load_request.h"
#include "plan/file_source.h"
#include "storage/store.h"

// A survey reads a file to learn its columns, and how the engine should read its rows.
namespace firn::ingest::loader {

struct FileColumn {
  /// `written` is the name as the file has it.
  explicit FileColumn(std::string written);

  std::string written_name;
  /// The folded name, with a number after it if an earlier column has the same. It is empty if the file gives none.
  std::string name;
  /// In JSON and Avro, these are the spellings of the column's key.
  std::vector<std::string> keys;
  files::ColumnProfile profile;
  /// The type is set only where the file declares one.
  std::optional<Type> type;
  /// A column that comes from the name of a folder has this value, a text or NULL, in every row.
  std::optional<Value> partition;
};

/// Why a row is not loaded.
enum class Skip : std::uint8_t { Title, Rule, Units, Empty, RepeatedHeader, Totals, Footer };

struct Survey {
  std::filesystem::path path;
  plan::FileSource source;
  /// The types of the columns that a scan of `source` gives. JSON and Avro have one, for the document.
  std::vector<Type> scanned;
  std::vector<FileColumn> columns;
  /// Whether the columns describe every row, and not just a sample.
  bool whole = true;
  /// Whether the engine can read the file itself. If not, it needs a survey that makes a copy.
  bool plain = true;
  bool positional = false;  ///< Whether the file has no header.
  bool semicolons = false;  ///< Whether semicolons separate its fields.
  Quotes quotes = Quotes::Doubled;
  std::map<Skip, std::int64_t> skipped;

  [[nodiscard]] bool has_documents() const { return !columns.front().keys.empty(); }
  [[nodiscard]] bool declares_types() const { return columns.front().type.has_value(); }
};

enum class SurveyDepth : std::uint8_t {
  Sample,
  Rows,  ///< Looks at the form of every row, and at the values of a sample.
  Whole,
  Copy,  ///< Also writes the rows in a plain form, and has the source read that.
};

struct SurveyRequest {
  /// The file must be uncompressed or gzipped, and its path must have no wildcard.
  std::filesystem::path path;
  /// The user's name for the file, whose extension suggests the format and whose folders may give columns.
  std::filesystem::path name;
  std::filesystem::path copy;
  FileHints hints;
  SurveyDepth depth = SurveyDepth::Sample;
  Watch watch;
  /// If this is set, it sees each field of a text file as the engine will. NULL has no text.
  std::function<void(std::int64_t line, std::size_t column, std::optional<std::string_view> text)> inspect;
};

/// Surveys a file, whose format it tells from the contents. Throws, naming the line, if the file is not well formed.
Survey survey_file(const SurveyRequest& request, storage::Store& store);

/// Returns a name as `firn load` stores and matches it.
std::string fold_name(std::string_view name);

}  // namespace firn::ingest::loader
