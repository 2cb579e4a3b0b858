#pragma once

#include <optional>
#include <string>
#include <vector>

#include "execution/session_state.h"
#include "files/folder.h"
#include "files/format.h"
#include "sql/statement.h"

namespace firn::ingest {

/// The files that a location names.
struct StageFiles {
  files::Folder folder;
  /// How their names begin, within the folder.
  std::string prefix;
  // Put before a name within the folder, these give what LIST shows, METADATA$FILENAME, and the file's address in the
  // load history.
  std::string label, key, address;
  catalog::LoadDefaults defaults;
  /// Where the name of its own file format is looked for; zero for the session's schema.
  ObjectId schema{};
  bool external = false;
  /// URLs below which its integration lets it reach no file.
  std::vector<std::string> blocked;

  /// Throws if there is no such stage, or its URL is not mapped to a folder.
  static StageFiles open(const execution::SessionState& state, const bind::Names& names,
                         const sql::StageLocation& location);

  /// All, or those that a regular expression matches.
  [[nodiscard]] std::vector<files::FileInfo> list(const std::optional<std::string>& pattern = {}) const;
  /// The name within the folder of a file that is named from the location.
  [[nodiscard]] std::string name_of(std::string_view relative) const;
  /// The format in an option FILE_FORMAT, or else the stage's own.
  [[nodiscard]] files::Format format(const bind::Names& names, const std::optional<std::string>& given) const;
};

/// A statement's options by name. Throws on one that is given twice, or is not among the words of `known`.
files::Properties options_by_name(const sql::Options& options, std::string_view known, std::string_view statement);
std::optional<std::string> option_text(const files::Properties& options, const std::string& name);
bool option_flag(const files::Properties& options, const std::string& name, bool otherwise = false);

/// The options of a format, with those that its FORMAT_NAME stands for.
files::Properties resolved_format(const bind::Names& names, files::Properties format, ObjectId schema = {});
/// Throws unless it is the URL of cloud storage.
void check_cloud_url(const std::string& url);

}  // namespace firn::ingest
