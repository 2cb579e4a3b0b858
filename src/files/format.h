// File formats: the options that say how a staged file is read or written.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace firn::files {

/// Options by name, as text. A list is a JSON array.
using Properties = std::map<std::string, std::string>;

enum class FormatType : std::uint8_t { Csv, Json, Parquet, Avro, Xml };

/// A parsed file format. Each member holds the option of the same name. An empty text stands for NONE or AUTO.
struct Format {
  FormatType type = FormatType::Csv;
  std::string compression;
  std::string file_extension;
  std::string encoding;  ///< The name is one that iconv knows.
  std::string date_format, time_format, timestamp_format, binary_format;
  std::vector<std::string> null_if;
  bool trim_space = false;
  bool multi_line = true;
  bool replace_invalid_characters = false;
  bool skip_byte_order_mark = true;

  std::string record_delimiter, field_delimiter;
  std::optional<char> quote, escape, escape_unenclosed;
  std::int64_t skip_header = 0;
  bool parse_header = false;
  bool skip_blank_lines = false;
  bool empty_field_as_null = true;
  bool error_on_column_count_mismatch = true;

  bool allow_duplicate = false;
  bool strip_outer_array = false;
  bool strip_null_values = false;

  bool binary_as_text = true;
  bool preserve_space = false;
  bool strip_outer_element = false;
  bool disable_auto_convert = false;

  /// Only `firn load` sets this, and no option does. In CSV, CR alone then always ends a line, spaces may stand around
  /// quotes, and `="007"` is a quoted field. Messages then name that command's options.
  bool lenient = false;
};

/// Returns the name that the TYPE option takes.
std::string_view format_type_name(FormatType type);

/// Throws if an option is unknown, belongs to another type, or has a value that is wrong or that Firn lacks.
Format make_format(const Properties& given);

struct PropertyDescription {
  std::string name, type, value, default_value;
};
/// Returns every option of the format's type, TYPE first.
std::vector<PropertyDescription> describe_format(const Properties& given);

/// Returns the elements of a list. Any other text is returned as the only element.
std::vector<std::string> list_items(const std::string& value);
// These functions throw errors that name the option.
/// Returns the options in a JSON object.
Properties nested_properties(std::string_view name, const std::string& value);
bool boolean_property(std::string_view name, std::string_view value);
std::int64_t count_property(std::string_view name, std::string_view value);
[[noreturn]] void throw_unknown_option(std::string_view name, std::string_view owner,
                                       const std::vector<std::string>& known);
[[noreturn]] void throw_invalid_value(std::string_view name, std::string_view value, std::string_view advice);

}  // namespace firn::files
