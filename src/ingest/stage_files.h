// Resolves a stage location to its files, and reads the options that statements on stages share.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "execution/session_state.h"
#include "files/folder.h"
#include "files/format.h"
#include "sql/statement.h"

namespace firn::ingest {

/// The files that a location names.
struct StageFiles {
  /// A local folder, or a bucket.
  std::shared_ptr<const files::FileStore> folder;
  /// The files' names within the folder begin with this.
  std::string prefix;
  // Put before a name within the folder, these give what LIST shows, METADATA$FILENAME, and the file's address in the
  // load history.
  std::string label, key, address;
  /// This follows a name in the address, to tell apart the buckets of one name at different endpoints.
  std::string endpoint_mark;
  catalog::LoadDefaults defaults;
  /// The schema in which the stage's file format is looked up. Zero stands for the session's schema.
  ObjectId schema{};
  bool external = false;
  /// The stage's integration blocks every file below these URLs.
  std::vector<std::string> blocked;

  /// Throws if there is no such stage, or its URL is neither mapped nor one that Firn may contact. `stop` cancels the
  /// requests to a bucket. For a bare URL, `options` may have the credentials.
  static StageFiles open(const execution::SessionState& state, const bind::Names& names,
                         const sql::StageLocation& location, const std::stop_token& stop = {},
                         const sql::Options& options = {});

  [[nodiscard]] std::string address_of(const std::string& name) const { return address + name + endpoint_mark; }
  /// Returns all the files, or those that a regular expression matches.
  [[nodiscard]] std::vector<files::FileInfo> list(const std::optional<std::string>& pattern = {}) const;
  /// Returns the one file that the location names, with a `path` even if it is remote. Throws if there is none.
  /// `location` is as typed.
  [[nodiscard]] files::FileInfo file(std::string_view location) const;
  /// Turns a name that is relative to the location into a name within the folder.
  [[nodiscard]] std::string name_of(std::string_view relative) const;
  /// Returns the format that a FILE_FORMAT option gives, or else the stage's own.
  [[nodiscard]] files::Format format(const bind::Names& names, const std::optional<std::string>& given) const;
};

/// Returns a statement's options by name. Throws if one is given twice, or is not among the words of `known`.
files::Properties options_by_name(const sql::Options& options, std::string_view known, std::string_view statement);
std::optional<std::string> option_text(const files::Properties& options, const std::string& name);
bool option_flag(const files::Properties& options, const std::string& name, bool otherwise = false);

/// Returns the options of a format, together with those of the named format in its FORMAT_NAME.
files::Properties resolved_format(const bind::Names& names, files::Properties format, ObjectId schema = {});
/// Whether Firn must contact a host for the files of the stage, which no folder stands for.
bool is_in_bucket(const execution::Services& services, const catalog::Stage& stage);
/// Throws unless the URL is one of cloud storage.
void check_cloud_url(const std::string& url);

}  // namespace firn::ingest
