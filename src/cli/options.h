#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "session/session.h"

namespace firn::cli {

/// The process's exit status.
enum class Status : std::uint8_t { Success = 0, Failure = 1, Usage = 2 };

/// Mermaid is for `firn status` alone.
enum class Format : std::uint8_t { Table, Csv, Json, Mermaid };

/// What every command takes.
struct Options {
  session::InstanceOptions instance;
  execution::SessionContext context;
  Format format = Format::Table;
  bool keep_going = false;
  /// A server to use in place of a data directory, and whom to log in as. May be empty.
  std::string url, user;
  /// Of the scripts and data files that the command reads. Empty for UTF-8.
  std::string encoding;
};

/// The argument of one -c or -f.
struct Script {
  std::string text_or_path;
  bool is_file = false;
};

/// How a CSV file writes a quote inside quotes, or that it has none around its fields.
enum class Quotes : std::uint8_t { Doubled, Backslash, None };

/// What settles a file that could be read in more than one way. Whatever is left empty is detected.
struct FileHints {
  std::optional<char> delimiter;
  std::optional<bool> header;
  std::optional<std::int64_t> skipped_lines;
  std::optional<bool> decimal_comma;
  std::optional<bool> day_first;
  std::optional<Quotes> quotes;
  std::optional<bool> units_row;
  std::optional<bool> skips_totals;
  std::int64_t footer_rows = 0;
  std::string encoding, sheet;
  /// Whether a folder named `town=Ash` gives its files a column.
  bool partitions = true;
  /// The types of a new table's columns as SQL writes them, by name.
  std::map<std::string, std::string> types;
};

struct InputFile {
  /// As the user calls it.
  std::string name;
  std::filesystem::path path;
  /// It is a copy of a pipe, which only the command's own process can open.
  bool spooled = false;
};

struct LoadRequest {
  std::vector<InputFile> files;
  std::string table;
  FileHints hints;
};

// The commands. Each reports its statements' failures itself, and throws if it cannot start.
Status run_sql(const Options& options, const std::vector<Script>& scripts);
Status run_load(const Options& options, const LoadRequest& request);
Status run_verify(const Options& options, const std::vector<std::string>& tables);
Status run_backup(const Options& options, const std::filesystem::path& folder);

/// For a command that only looks: it starts no scheduler. Throws if the data directory is missing, so that a mistyped
/// path does not pass as one in which nothing is wrong.
Options for_looking(Options options);

}  // namespace firn::cli
