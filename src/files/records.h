// CSV, JSON, Avro and XML files, read exactly as a file format says.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/watch.h"
#include "files/format.h"

namespace firn::files {

struct Field {
  std::string text;  ///< The text is UTF-8. Except in CSV, it is the canonical document.
  bool null = false;
  bool quoted = false;
  std::size_t start = 0;  ///< The field's offset in the record's text.
};

/// What is wrong with a record.
struct Fault {
  ErrorCode code;
  std::string message;
  std::size_t offset = 0;  ///< The fault's offset in the record's text.
  std::optional<std::size_t> field;
};

/// A place in a file. Lines and characters count from 1.
struct Place {
  std::int64_t line = 1;
  std::int64_t character = 1;
  std::int64_t byte_offset = 0;
};

struct Record {
  std::vector<Field> fields;
  std::optional<Fault> fault;
  std::int64_t number = 0;  ///< Records count from 1.
  Place start;
  /// The record as the file has it, without its delimiter. It is valid until the next record is read.
  std::string_view text;

  [[nodiscard]] Place place_of(std::size_t offset) const;
};

class RecordReader {
 public:
  virtual ~RecordReader() = default;
  /// Returns false after the last record. A malformed record has a fault, and reading goes on after it.
  virtual bool read(Record& record) = 0;
  /// Returns the column names, if the format has PARSE_HEADER.
  [[nodiscard]] virtual std::vector<std::string> header() const { return {}; }
  /// Whether the engine's own reader would have given the same records so far.
  [[nodiscard]] virtual bool is_plain() const { return false; }
  /// Returns how much of the file has been read, from 0 to 1.
  [[nodiscard]] virtual double share_read() const = 0;
};

// These throw if the file as a whole cannot be read.

std::unique_ptr<RecordReader> read_csv(const std::filesystem::path& path, const Format& format);
/// Each JSON record has one field, which is the document.
std::unique_ptr<RecordReader> read_json(const std::filesystem::path& path, const Format& format);
/// Each Avro record has one field, and its number serves as its line.
std::unique_ptr<RecordReader> read_avro(const std::filesystem::path& path, const Format& format);
/// Each XML record has one field, which is an element. XML cannot be followed past a fault, so that is the last record.
std::unique_ptr<RecordReader> read_xml(const std::filesystem::path& path, const Format& format);
inline std::unique_ptr<RecordReader> read_records(const std::filesystem::path& path, const Format& format) {
  if (format.type == FormatType::Xml) return read_xml(path, format);
  if (format.type == FormatType::Avro) return read_avro(path, format);
  return format.type == FormatType::Json ? read_json(path, format) : read_csv(path, format);
}

/// A CSV file that any reader splits alike: RFC 4180 in UTF-8, with one record on each line and the same number of
/// fields in each, and with nothing that the format's other options would change.
struct PlainCsv {
  std::size_t width = 0;
  std::int64_t records = 0;
  bool gzipped = false;
};
/// Returns nothing unless the file is plain. This is several times faster than reading the records.
std::optional<PlainCsv> skim_csv(const std::filesystem::path& path, const Format& format, const Watch& watch);

}  // namespace firn::files
