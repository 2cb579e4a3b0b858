#include "files/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/nearest_name.h"
#include "base/strings.h"
#include "base/words.h"
#include "types/json.h"

namespace firn::files {
namespace {

/// The names are in the order of FormatType.
constexpr auto kTypeNames = std::to_array<std::string_view>({"CSV", "JSON", "PARQUET", "AVRO", "XML"});

struct Definition {
  std::string_view name, types, kind, default_value;
};
constexpr auto kDefinitions = std::to_array<Definition>({
    {"RECORD_DELIMITER", "CSV", "String", "\n"},
    {"FIELD_DELIMITER", "CSV", "String", ","},
    {"FILE_EXTENSION", "CSV JSON", "String", ""},
    {"SKIP_HEADER", "CSV", "Integer", "0"},
    {"PARSE_HEADER", "CSV", "Boolean", "false"},
    {"DATE_FORMAT", "CSV JSON", "String", "AUTO"},
    {"TIME_FORMAT", "CSV JSON", "String", "AUTO"},
    {"TIMESTAMP_FORMAT", "CSV JSON", "String", "AUTO"},
    {"BINARY_FORMAT", "CSV JSON", "String", "HEX"},
    {"ESCAPE", "CSV", "String", "NONE"},
    {"ESCAPE_UNENCLOSED_FIELD", "CSV", "String", "\\"},
    {"TRIM_SPACE", "CSV JSON PARQUET AVRO", "Boolean", "false"},
    {"FIELD_OPTIONALLY_ENCLOSED_BY", "CSV", "String", "NONE"},
    {"NULL_IF", "CSV", "List", R"(["\\N"])"},
    {"NULL_IF", "JSON PARQUET AVRO", "List", "[]"},
    {"COMPRESSION", "CSV JSON PARQUET AVRO XML", "String", "AUTO"},
    {"ERROR_ON_COLUMN_COUNT_MISMATCH", "CSV", "Boolean", "true"},
    {"VALIDATE_UTF8", "CSV", "Boolean", "true"},
    {"SKIP_BLANK_LINES", "CSV", "Boolean", "false"},
    {"ENABLE_OCTAL", "JSON", "Boolean", "false"},
    {"ALLOW_DUPLICATE", "JSON", "Boolean", "false"},
    {"STRIP_OUTER_ARRAY", "JSON", "Boolean", "false"},
    {"STRIP_NULL_VALUES", "JSON", "Boolean", "false"},
    {"IGNORE_UTF8_ERRORS", "JSON XML", "Boolean", "false"},
    {"PRESERVE_SPACE", "XML", "Boolean", "false"},
    {"STRIP_OUTER_ELEMENT", "XML", "Boolean", "false"},
    {"DISABLE_SNOWFLAKE_DATA", "XML", "Boolean", "false"},
    {"DISABLE_AUTO_CONVERT", "XML", "Boolean", "false"},
    {"SNAPPY_COMPRESSION", "PARQUET", "Boolean", "true"},
    {"BINARY_AS_TEXT", "PARQUET", "Boolean", "true"},
    {"USE_LOGICAL_TYPE", "PARQUET", "Boolean", "true"},
    {"USE_VECTORIZED_SCANNER", "PARQUET", "Boolean", "false"},
    {"REPLACE_INVALID_CHARACTERS", "CSV JSON PARQUET AVRO XML", "Boolean", "false"},
    {"EMPTY_FIELD_AS_NULL", "CSV", "Boolean", "true"},
    {"SKIP_BYTE_ORDER_MARK", "CSV JSON XML", "Boolean", "true"},
    {"ENCODING", "CSV", "String", "UTF8"},
    {"MULTI_LINE", "CSV JSON", "Boolean", "true"},
});

constexpr std::string_view kEncodings =
    "UTF-8 UTF-16 UTF-16BE UTF-16LE UTF-32 UTF-32BE UTF-32LE ISO-8859-1 ISO-8859-2 ISO-8859-5 ISO-8859-6 ISO-8859-7 "
    "ISO-8859-8 ISO-8859-9 ISO-8859-15 WINDOWS-874 WINDOWS-1250 WINDOWS-1251 WINDOWS-1252 WINDOWS-1253 WINDOWS-1254 "
    "WINDOWS-1255 WINDOWS-1256 BIG5 EUC-JP EUC-KR GB18030 IBM420 IBM424 ISO-2022-CN ISO-2022-JP ISO-2022-KR KOI8-R "
    "SHIFT_JIS";

Error unsupported_value(std::string_view name, std::string_view value) {
  return compilation_error(errc::kUnsupported, fmt::format("Unsupported feature '{} = {}'.", name, value));
}

std::string type_name(const Properties& given) {
  const auto found = given.find("TYPE");
  std::string type = found == given.end() ? "CSV" : ascii_upper(found->second);
  if (type == "ORC") throw unsupported_value("TYPE", type);
  if (std::ranges::count(kTypeNames, type) == 0)
    throw_invalid_value("TYPE", type, "It takes CSV, JSON, PARQUET, AVRO or XML.");
  return type;
}

void check_name(const std::string& name, const std::string& type) {
  std::vector<std::string> known;
  for (const Definition& definition : kDefinitions) {
    if (is_one_of(type, definition.types)) known.emplace_back(definition.name);
  }
  if (name == "TYPE" || std::ranges::find(known, name) != known.end()) return;
  if (std::ranges::find(kDefinitions, name, &Definition::name) != kDefinitions.end()) {
    throw compilation_error(errc::kOptionOfOtherType,
                            fmt::format("Option {} is not valid for file format type {}.", name, type));
  }
  throw_unknown_option(name, "FILE_FORMAT", known);
}

/// A delimiter may also be written `0x2C`, or with its backslash escaped once too often.
std::string characters(const std::string& value) {
  if (same_ignoring_case(value, "NONE")) return "";
  if (value.size() > 2 && starts_ignoring_case(value, "0x")) return hex_decode(value.substr(2)).value_or(value);
  if (value == "\\t") return "\t";
  if (value == "\\n" || value == "\\r\\n") return value.size() == 2 ? "\n" : "\r\n";
  return value;
}

std::string letters_and_digits(std::string_view text) {
  std::string kept = ascii_upper(text);
  std::erase_if(kept, [](char c) { return !is_ascii_letter(c) && !is_ascii_digit(c); });
  return kept;
}

/// A format's options, with the defaults filled in. An option that the format's type lacks is empty.
class Values {
 public:
  explicit Values(const Properties& given) {
    for (PropertyDescription& each : describe_format(given)) values_[each.name] = std::move(each.value);
  }

  const std::string& text(const std::string& name) { return values_[name]; }
  bool flag(const std::string& name, bool otherwise = false) {
    return text(name).empty() ? otherwise : text(name) == "true";
  }
  std::string unless_auto(const std::string& name) { return same_ignoring_case(text(name), "AUTO") ? "" : text(name); }

  std::optional<char> character(const std::string& name) {
    const std::string value = characters(text(name));
    if (value.size() > 1) throw_invalid_value(name, value, "It takes one ASCII character, or NONE.");
    return value.empty() ? std::nullopt : std::optional(value.front());
  }

  std::string word(const std::string& name, std::string_view choices, std::string_view lacking = {}) {
    std::string value = ascii_upper(text(name));
    if (is_one_of(value, lacking)) throw unsupported_value(name, value);
    if (!is_one_of(value, choices)) throw_invalid_value(name, value, fmt::format("It takes one of {}.", choices));
    return value;
  }

  std::string encoding() {
    for (const std::string_view known : split_words(kEncodings)) {
      if (letters_and_digits(known) == letters_and_digits(text("ENCODING"))) return std::string(known);
    }
    throw_invalid_value("ENCODING", text("ENCODING"), fmt::format("It takes one of {}.", kEncodings));
  }

 private:
  Properties values_;
};

void read_xml_options(Values& values, Format& format) {
  for (const char* name : {"IGNORE_UTF8_ERRORS", "REPLACE_INVALID_CHARACTERS"}) {
    if (values.flag(name)) throw unsupported_value(name, "TRUE with TYPE = XML");
  }
  format.preserve_space = values.flag("PRESERVE_SPACE");
  format.strip_outer_element = values.flag("STRIP_OUTER_ELEMENT");
  format.disable_auto_convert = values.flag("DISABLE_AUTO_CONVERT");
}

void read_csv_options(Values& values, Format& format) {
  format.encoding = values.encoding();
  format.record_delimiter = characters(values.text("RECORD_DELIMITER"));
  format.field_delimiter = characters(values.text("FIELD_DELIMITER"));
  format.quote = values.character("FIELD_OPTIONALLY_ENCLOSED_BY");
  format.escape = values.character("ESCAPE");
  format.escape_unenclosed = values.character("ESCAPE_UNENCLOSED_FIELD");
  format.skip_header = count_property("SKIP_HEADER", values.text("SKIP_HEADER"));
  format.parse_header = values.flag("PARSE_HEADER");
  format.skip_blank_lines = values.flag("SKIP_BLANK_LINES");
  format.empty_field_as_null = values.flag("EMPTY_FIELD_AS_NULL");
  format.error_on_column_count_mismatch = values.flag("ERROR_ON_COLUMN_COUNT_MISMATCH");

  const std::string& field = format.field_delimiter;
  if (!field.empty() && (field == format.record_delimiter || field.front() == format.quote)) {
    throw_invalid_value("FIELD_DELIMITER", field,
                        "It must differ from RECORD_DELIMITER and FIELD_OPTIONALLY_ENCLOSED_BY.");
  }
  if (format.quote && format.quote != '"' && format.quote != '\'') {
    throw_invalid_value("FIELD_OPTIONALLY_ENCLOSED_BY", {&*format.quote, 1}, "It takes \", ' or NONE.");
  }
  if (format.parse_header && format.skip_header > 0) {
    throw_invalid_value("SKIP_HEADER", values.text("SKIP_HEADER"), "It cannot be combined with PARSE_HEADER.");
  }
  if (!field.empty() && field.front() == format.escape_unenclosed) format.escape_unenclosed.reset();
}

}  // namespace

std::string_view format_type_name(FormatType type) { return kTypeNames.at(static_cast<std::size_t>(type)); }

void throw_invalid_value(std::string_view name, std::string_view value, std::string_view advice) {
  throw compilation_error(errc::kInvalidValue,
                          fmt::format("invalid value [{}] for parameter '{}'. {}", value, name, advice));
}

void throw_unknown_option(std::string_view name, std::string_view owner, const std::vector<std::string>& known) {
  const std::string meant = nearest_name(name, known);
  throw compilation_error(errc::kInvalidProperty,
                          fmt::format("invalid property '{}' for '{}'{}", name, owner,
                                      meant.empty() ? "" : fmt::format("\nDid you mean '{}'?", meant)));
}

bool boolean_property(std::string_view name, std::string_view value) {
  const std::string word = ascii_upper(value);
  if (!is_one_of(word, "TRUE FALSE 1 0")) throw_invalid_value(name, value, "It takes TRUE or FALSE.");
  return word == "TRUE" || word == "1";
}

std::int64_t count_property(std::string_view name, std::string_view value) {
  std::int64_t count = -1;
  if (std::from_chars(value.begin(), value.end(), count).ptr != value.end() || count < 0) {
    throw_invalid_value(name, value, "It takes a whole number.");
  }
  return count;
}

std::vector<std::string> list_items(const std::string& value) {
  const std::optional<std::string> parsed = value.starts_with('[') ? json::parse(value) : std::nullopt;
  if (!parsed) return {value};
  std::vector<std::string> items;
  for (const std::string_view element : json::elements(*parsed)) items.push_back(json::unquote(element));
  return items;
}

Properties nested_properties(std::string_view name, const std::string& value) {
  const std::optional<std::string> parsed = value.starts_with('{') ? json::parse(value) : std::nullopt;
  if (!parsed) throw_invalid_value(name, value, "It takes options in parentheses.");
  Properties properties;
  for (const auto& [key, text] : json::member_views(*parsed)) properties[key] = json::unquote(text);
  return properties;
}

std::vector<PropertyDescription> describe_format(const Properties& given) {
  const std::string type = type_name(given);
  for (const auto& [name, value] : given) check_name(name, type);
  std::vector<PropertyDescription> all{{"TYPE", "String", type, "CSV"}};
  for (const auto& [name, types, kind, default_value] : kDefinitions) {
    if (!is_one_of(type, types)) continue;
    const auto found = given.find(std::string(name));
    std::string value(found == given.end() ? default_value : found->second);
    if (kind == "Boolean") value = json::boolean(boolean_property(name, value));
    all.push_back({std::string(name), std::string(kind), std::move(value), std::string(default_value)});
  }
  return all;
}

Format make_format(const Properties& given) {
  Values values(given);
  Format format{.encoding = "UTF-8", .binary_format = "HEX"};
  format.type = static_cast<FormatType>(std::ranges::find(kTypeNames, values.text("TYPE")) - kTypeNames.begin());
  if (format.type == FormatType::Parquet) {
    format.compression = values.word("COMPRESSION", "AUTO SNAPPY GZIP NONE", "LZO");
    if (format.compression == "AUTO" && !values.flag("SNAPPY_COMPRESSION")) format.compression = "NONE";
  } else {
    format.compression = values.word("COMPRESSION", "AUTO GZIP ZSTD BZ2 NONE", "BROTLI DEFLATE RAW_DEFLATE");
    if (format.type != FormatType::Avro && format.type != FormatType::Xml)
      format.binary_format = values.word("BINARY_FORMAT", "HEX BASE64 UTF8 UTF-8");
  }
  if (format.type == FormatType::Csv) read_csv_options(values, format);
  if (format.type == FormatType::Xml) read_xml_options(values, format);
  if (values.flag("ENABLE_OCTAL")) throw unsupported_value("ENABLE_OCTAL", "TRUE");

  if (!same_ignoring_case(values.text("FILE_EXTENSION"), "NONE")) format.file_extension = values.text("FILE_EXTENSION");
  format.date_format = values.unless_auto("DATE_FORMAT");
  format.time_format = values.unless_auto("TIME_FORMAT");
  format.timestamp_format = values.unless_auto("TIMESTAMP_FORMAT");
  format.null_if = list_items(values.text("NULL_IF"));
  format.trim_space = values.flag("TRIM_SPACE");
  format.multi_line = values.flag("MULTI_LINE", true);
  // Firn stores no text that is not UTF-8, so text that is let through unchecked is mended.
  format.replace_invalid_characters = values.flag("REPLACE_INVALID_CHARACTERS") || values.flag("IGNORE_UTF8_ERRORS") ||
                                      !values.flag("VALIDATE_UTF8", true);
  format.skip_byte_order_mark = values.flag("SKIP_BYTE_ORDER_MARK", true);
  format.allow_duplicate = values.flag("ALLOW_DUPLICATE");
  format.strip_outer_array = values.flag("STRIP_OUTER_ARRAY");
  format.strip_null_values = values.flag("STRIP_NULL_VALUES");
  format.binary_as_text = values.flag("BINARY_AS_TEXT", true);
  return format;
}

}  // namespace firn::files
