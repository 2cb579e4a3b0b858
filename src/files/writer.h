// Writes files, and formats rows as CSV or JSON.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "files/compression.h"
#include "files/format.h"
#include "types/conventions.h"
#include "types/type.h"
#include "types/value.h"

namespace firn::files {

/// A new file. It is whole, and on the disk, only once `close` has returned.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path, Compression compression = Compression::None);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  /// Returns the number of bytes that have reached the file so far, after compression.
  [[nodiscard]] std::int64_t size() const;
  void close();

 private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

/// Waits until a file that was written by other means is on the disk.
void flush_to_disk(const std::filesystem::path& path);

/// Formats rows as the records of a CSV or JSON file, which read back the same under the same format.
class RecordWriter {
 public:
  /// Throws if the format cannot hold such columns.
  RecordWriter(Format format, std::vector<Type> types, std::string time_zone, Conventions conventions);

  [[nodiscard]] std::string header(const std::vector<std::string>& names) const;
  /// Appends a record and its delimiter. Throws if a value cannot be told from the delimiters, or from NULL.
  void append(const Row& row, std::string& out) const;

 private:
  [[nodiscard]] std::string text_of(const Value& value, const Type& type) const;
  void append_field(std::string_view text, bool is_text, std::string& out) const;
  [[nodiscard]] std::size_t delimiter_size(std::string_view text) const;

  Format format_;
  std::vector<Type> types_;
  std::string time_zone_;
  Conventions conventions_;
};

/// Returns DATE_FORMAT, TIME_FORMAT or TIMESTAMP_FORMAT, as suits the type. It is empty for AUTO and for other types.
std::string time_format_for(const Type& type, const Format& format);

}  // namespace firn::files
