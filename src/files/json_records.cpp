// The JSON reader, which gives a record for each document.
#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "files/records.h"
#include "files/text_window.h"
#include "types/json.h"

namespace firn::files {
namespace {

bool awaits_value(std::string_view text) {
  const char last = trimmed(text).back();
  return last == '[' || last == ',' || last == ':';
}

/// Finds where the document at the start of a text ends, by its brackets and quotes alone, or where it plainly breaks
/// off. Returns the text's size if it does neither.
std::size_t document_size(std::string_view text) {
  int depth = 0;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0) {
      if (c == '\n') return i;
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '{' && depth > 0 && text[i - 1] == '\n' && !awaits_value(text.substr(0, i))) {
      return trimmed(text.substr(0, i)).size();
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (depth == 0 && (is_ascii_space(c) || c == ',' || c == ']' || c == '}')) {
      return std::max<std::size_t>(i, 1);
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return i + 1;
    }
  }
  return text.size();
}

/// Removes an object's null members, and turns an array's null elements into `undefined`.
std::string without_nulls(std::string_view document) {
  if (json::kind_of(document) == json::Kind::Object) {
    json::Members members;
    for (const auto& [key, value] : json::member_views(document)) {
      if (value != json::kNull) members.emplace_back(key, without_nulls(value));
    }
    return json::object(std::move(members));
  }
  if (json::kind_of(document) != json::Kind::Array) return std::string(document);
  std::vector<std::string> elements;
  for (const std::string_view element : json::elements(document)) {
    elements.push_back(element == json::kNull ? std::string(json::kUndefined) : without_nulls(element));
  }
  return json::array(elements);
}

class JsonRecords final : public RecordReader {
 public:
  JsonRecords(const std::filesystem::path& path, const Format& format)
      : path_(path), format_(format), window_(path, format) {}

  bool read(Record& record) override {
    const bool found = skip_to_document();
    if (!found && !in_array_) return false;
    record.number = ++count_;
    record.start = window_.place();
    record.fields.resize(1);
    if (!found) {
      in_array_ = false;
      record.text = {};
      record.fault = {errc::kBadJson, "Error parsing JSON: the file ends before its outer array does"};
      return true;
    }
    std::size_t size = document_size(window_.text());
    while (size == window_.text().size() && size <= TextWindow::kMostBytes && window_.widen()) {
      size = document_size(window_.text());
    }
    if (size > TextWindow::kMostBytes) {
      throw file_error(path_,
                       fmt::format("the document on line {} is longer than 128 MB. If it is an array of rows, set "
                                   "STRIP_OUTER_ARRAY = TRUE.",
                                   record.start.line));
    }
    record.text = window_.text().substr(0, size);
    parse(record);
    if (record.fault && !in_array_) record.text = up_to_next_document(record.text);
    one_on_each_line_ = one_on_each_line_ && record.start.line > last_line_;
    window_.take(record.text.size());
    last_line_ = window_.place().line;
    one_on_each_line_ = one_on_each_line_ && last_line_ == record.start.line;
    return true;
  }

  [[nodiscard]] bool is_plain() const override {
    const Compression compression = window_.file().bytes().compression();
    return one_on_each_line_ && window_.file().is_utf8() && !window_.file().has_byte_order_mark() &&
           (compression == Compression::None || compression == Compression::Gzip);
  }
  [[nodiscard]] double share_read() const override { return window_.file().bytes().share_read(); }

 private:
  bool skip_to_document() {
    while (!window_.text().empty() || window_.widen()) {
      const char c = window_.text().front();
      if (format_.strip_outer_array && c == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
      } else if (!is_ascii_space(c) && c != ',') {
        return true;
      }
      one_on_each_line_ = one_on_each_line_ && is_ascii_space(c);
      window_.take(1);
    }
    return false;
  }

  /// A broken document's brackets do not show where it ends, so the next document is assumed to begin a line.
  [[nodiscard]] std::string_view up_to_next_document(std::string_view broken) const {
    const std::string_view text = window_.text();
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1)) {
      const std::string_view next = text.substr(end + 1, 1);
      if (next == "{" || next == "[" || (end >= broken.size() && !broken.starts_with('{'))) return text.substr(0, end);
    }
    return window_.is_last() ? text : broken;
  }

  void parse(Record& record) const {
    Field& field = record.fields.front();
    field.text = record.text;
    record.fault = check_characters(field.text, format_);
    if (record.fault) return;
    if (!format_.multi_line && record.text.find('\n') != std::string_view::npos) {
      record.fault = {errc::kBadJson, "Error parsing JSON: the document spans lines, and MULTI_LINE is FALSE"};
      return;
    }
    std::string problem;
    std::optional<std::string> parsed = json::parse(field.text, &problem, format_.allow_duplicate);
    if (!parsed) {
      constexpr std::string_view kPosition = ", pos ";
      const std::size_t mark = problem.rfind(kPosition);
      const std::size_t offset = std::stoul(problem.substr(mark + kPosition.size())) - 1;
      const std::string_view start = utf8::prefix(field.text, 80);
      record.fault = {errc::kBadJson,
                      fmt::format("Error parsing JSON: {} in '{}'", problem.substr(0, mark),
                                  start.substr(0, start.find_first_of("\r\n"))),
                      offset};
      return;
    }
    field.null = *parsed == json::kUndefined;
    field.text = format_.strip_null_values ? without_nulls(*parsed) : *std::move(parsed);
  }

  std::filesystem::path path_;
  Format format_;
  TextWindow window_;
  bool in_array_ = false;
  bool one_on_each_line_ = true;
  std::int64_t count_ = 0, last_line_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> read_json(const std::filesystem::path& path, const Format& format) {
  return std::make_unique<JsonRecords>(path, format);
}

}  // namespace firn::files
