// What `firn load` asks the loader for. It is plain data, since it may travel to another process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace firn::ingest::loader {

/// How a CSV file writes a quote inside quotes, or that it has none around its fields.
enum class Quotes : std::uint8_t { Doubled, Backslash, None };

/// The user's choices for a file that could be read in more than one way. Whatever is left empty is detected.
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
  /// The user's name for the file.
  std::string name;
  std::filesystem::path path;
  /// Whether the file is a copy of a pipe, which only the command's own process can open.
  bool spooled = false;
};

struct LoadRequest {
  std::vector<InputFile> files;
  std::string table;
  FileHints hints;
};

}  // namespace firn::ingest::loader
