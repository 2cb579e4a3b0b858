// The CSV reader, and a quick check of whether the engine's own reader can take a file.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "files/records.h"
#include "files/text_window.h"

namespace firn::files {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::size_t byte(char c) { return static_cast<unsigned char>(c); }

/// Splits one record off the start of a text, which it takes to be the rest of the file.
class Splitter {
 public:
  explicit Splitter(Format format) : format_(std::move(format)) {
    by_line_ = format_.record_delimiter == "\n" || format_.record_delimiter == "\r\n";
    for (const std::string* delimiter : {&format_.field_delimiter, &format_.record_delimiter}) {
      if (!delimiter->empty()) stops_.at(byte(delimiter->front())) = true;
    }
    for (const std::optional<char> c : {{'\r'}, {'\n'}, format_.quote, format_.escape_unenclosed}) {
      if (c) stops_.at(byte(*c)) = true;
    }
  }

  /// Returns the record's size with its delimiter.
  std::size_t split(std::string_view text, Record& record) {
    text_ = text;
    at_ = reach_ = 0;
    record.fault.reset();
    std::size_t count = 0;
    for (;; at_ += format_.field_delimiter.size()) {
      if (count == record.fields.size()) record.fields.emplace_back();
      record.fault = read_field(record.fields[count]);
      if (record.fault) record.fault->field = count;
      ++count;
      if (record.fault || at_record_end()) break;
    }
    record.fields.resize(count);
    while (!at_record_end()) ++at_;
    record.text = text.substr(0, at_);
    // A CR at the very end may be the first half of a CRLF.
    if (at_ + 1 < text.size() && text[at_] == '\r' && text[at_ + 1] != '\n') plain_ = false;
    return at_ + delimiter_size(at_);
  }

  /// Returns how far the last split looked.
  [[nodiscard]] std::size_t reach() const { return std::max(reach_, at_); }
  /// Whether all the records so far meet the conditions of PlainCsv, apart from their widths.
  [[nodiscard]] bool is_plain() const { return plain_; }
  [[nodiscard]] const Format& format() const { return format_; }

 private:
  [[nodiscard]] bool has(std::size_t at, std::string_view what) const {
    return !what.empty() && at < text_.size() && text_[at] == what.front() && text_.substr(at).starts_with(what);
  }
  [[nodiscard]] std::size_t delimiter_size(std::size_t at) const {
    if (!by_line_) return has(at, format_.record_delimiter) ? format_.record_delimiter.size() : 0;
    if (has(at, "\n")) return 1;
    if (has(at, "\r\n")) return 2;
    return format_.lenient && has(at, "\r") ? 1 : 0;
  }
  [[nodiscard]] bool at_record_end() const { return at_ >= text_.size() || delimiter_size(at_) > 0; }
  [[nodiscard]] bool at_field_end() const { return has(at_, format_.field_delimiter) || at_record_end(); }
  [[nodiscard]] bool is_null_mark(std::string_view text) const {
    return std::ranges::find(format_.null_if, text) != format_.null_if.end();
  }

  void skip_spaces() {
    for (; !at_field_end() && is_ascii_space(text_[at_]); ++at_) plain_ = false;
  }

  /// Passes over spaces that lead to a quote, or the `=` by which spreadsheets are told to keep leading zeros.
  void skip_to_quote() {
    std::size_t at = at_;
    while (has(at, " ") && !has(at, format_.field_delimiter)) ++at;
    if (has(at, "=") && !has(at, format_.field_delimiter)) ++at;
    if (at == at_ || at >= text_.size() || text_[at] != format_.quote) return;
    at_ = at;
    plain_ = false;
  }

  std::optional<Fault> read_field(Field& field) {
    field.start = at_;
    field.text.clear();
    if (format_.trim_space) skip_spaces();
    if (format_.lenient) skip_to_quote();
    field.quoted = at_ < text_.size() && text_[at_] == format_.quote;
    if (field.quoted) return read_enclosed(field);
    read_bare(field.text);
    if (format_.trim_space && trimmed(field.text).size() < field.text.size()) {
      field.text = std::string(trimmed(field.text));
      plain_ = false;
    }
    field.null = (field.text.empty() && format_.empty_field_as_null) || is_null_mark(field.text);
    return std::nullopt;
  }

  void read_bare(std::string& text) {
    for (;;) {
      const std::size_t start = at_;
      while (at_ < text_.size() && !stops_[byte(text_[at_])]) ++at_;
      text.append(text_, start, at_ - start);
      if (at_field_end()) return;
      const bool escapes = text_[at_] == format_.escape_unenclosed;
      const std::size_t escaped = escapes ? escaped_size(at_ + 1) : 0;
      plain_ = plain_ && (escapes || format_.lenient) && escaped == 0;
      text.append(text_, escaped > 0 ? at_ + 1 : at_, std::max<std::size_t>(escaped, 1));
      at_ += 1 + escaped;
    }
  }

  /// Before anything but a delimiter, a quote or itself, an escape is an ordinary character.
  [[nodiscard]] std::size_t escaped_size(std::size_t at) const {
    if (at >= text_.size()) return 0;
    if (text_[at] == format_.escape_unenclosed || text_[at] == format_.quote) return 1;
    return has(at, format_.field_delimiter) ? format_.field_delimiter.size() : delimiter_size(at);
  }

  std::optional<Fault> read_enclosed(Field& field) {
    const std::size_t opening = at_++;
    if (!read_to_closing_quote(field.text, text_[opening])) {
      reach_ = std::exchange(at_, opening);
      const std::string_view start = utf8::prefix(text_.substr(opening + 1), 40);
      return Fault{errc::kUnclosedQuote,
                   fmt::format("The quote before '{}' is never closed", start.substr(0, start.find_first_of("\r\n"))),
                   opening};
    }
    if (format_.trim_space || format_.lenient) skip_spaces();
    if (!at_field_end()) {
      return Fault{errc::kTextAfterQuote,
                   fmt::format("Found character '{}' instead of field delimiter '{}'",
                               utf8::prefix(text_.substr(at_), 1), format_.field_delimiter),
                   at_};
    }
    field.null = is_null_mark(field.text);
    plain_ = plain_ && (!field.null || is_null_mark(""));
    return std::nullopt;
  }

  bool read_to_closing_quote(std::string& text, char quote) {
    for (std::size_t start = at_; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == '\n' || c == '\r') plain_ = false;
      if (!format_.multi_line && at_record_end()) return false;
      if (c != quote && c != format_.escape) continue;
      const bool escapes = at_ + 1 < text_.size() && (text_[at_ + 1] == quote || text_[at_ + 1] == c);
      if (!escapes && c != quote) continue;
      text.append(text_, start, at_ - start);
      start = ++at_;
      if (!escapes) return true;
      plain_ = plain_ && c == quote;
    }
    return false;
  }

  Format format_;
  bool by_line_;
  std::array<bool, 256> stops_{};
  std::string_view text_;
  std::size_t at_ = 0, reach_ = 0;
  bool plain_ = true;
};

/// Lines that end in CR alone would otherwise be read as one record.
Format with_line_ends_of(std::string_view start, Format format) {
  if (format.record_delimiter == "\n" && (!format.lenient || format.skip_header > 0) && start.find('\n') == kNowhere &&
      start.find('\r') != kNowhere) {
    format.record_delimiter = "\r";
  }
  return format;
}

class CsvRecords final : public RecordReader {
 public:
  CsvRecords(const std::filesystem::path& path, const Format& format)
      : path_(path), window_(path, format), splitter_(with_line_ends_of(window_.text(), format)) {
    for (std::int64_t i = 0; i < format.skip_header && skip_line(); ++i) {
    }
    if (Record names; format.parse_header && read(names)) {
      if (names.fault) throw file_error(path, "line 1: " + names.fault->message);
      for (const Field& field : names.fields) header_.emplace_back(trimmed(field.text));
      count_ = 0;
    }
  }

  bool read(Record& record) override {
    do {
      if (!split(record)) return false;
    } while (format().skip_blank_lines && trimmed(record.text).empty() && record.fields.size() == 1);
    record.number = ++count_;
    if (record.fault || utf8::is_valid(record.text)) return true;
    for (std::size_t i = 0; i < record.fields.size() && !record.fault; ++i) {
      if (const auto fault = check_characters(record.fields[i].text, format())) {
        record.fault = {fault->code, fault->message, record.fields[i].start, i};
      }
    }
    return true;
  }

  [[nodiscard]] std::vector<std::string> header() const override { return header_; }
  [[nodiscard]] bool is_plain() const override {
    const Compression compression = window_.file().bytes().compression();
    return splitter_.is_plain() && window_.file().is_utf8() && format().record_delimiter != "\r" &&
           (compression == Compression::None || compression == Compression::Gzip);
  }
  [[nodiscard]] double share_read() const override { return window_.file().bytes().share_read(); }

  std::optional<PlainCsv> skim(const Watch& watch) {
    if (!is_plain()) return std::nullopt;
    const Weights weights = skim_weights();
    PlainCsv plain{.gzipped = window_.file().bytes().compression() == Compression::Gzip};
    const std::size_t first_end = line_end();  // This call may move the window's text.
    const bool crlf = window_.text().substr(0, first_end).ends_with('\r');
    Record record;
    while (!window_.text().empty() || window_.widen()) {
      if (++plain.records % 4096 == 0 && watch.stop.stop_requested()) throw cancelled_error();
      const std::size_t end = line_end();
      std::string_view line = window_.text().substr(0, end);
      if (end != kNowhere && line.ends_with('\r') != crlf) return std::nullopt;
      if (end != kNowhere && crlf) line.remove_suffix(1);
      if (line.empty() || (format().skip_blank_lines && trimmed(line).empty())) return std::nullopt;
      // The splitter is not given the line's end, so it would not see that the end is escaped.
      if (line.back() == format().escape_unenclosed) return std::nullopt;

      std::uint64_t width = 1;
      for (const char c : line) width += weights[byte(c)];
      if (width >= kUnusual) {
        splitter_.split(line, record);
        if (record.fault || !splitter_.is_plain()) return std::nullopt;
        width = record.fields.size();
      }
      if (plain.records > 1 && width != plain.width) return std::nullopt;
      plain.width = width;
      window_.take_line(end == kNowhere ? window_.text().size() : end + 1);
    }
    return plain.records > 0 ? std::optional(plain) : std::nullopt;
  }

 private:
  /// A weight for each byte. Their sum over a line counts its delimiters, and shows whether it needs a closer look.
  using Weights = std::array<std::uint64_t, 256>;
  static constexpr std::uint64_t kUnusual = std::uint64_t{1} << 32U;

  [[nodiscard]] Weights skim_weights() const {
    Weights weights{};
    for (const std::optional<char> c : {{'\r'}, format().quote, format().escape_unenclosed}) {
      if (c) weights.at(byte(*c)) = kUnusual;
    }
    for (const char c : std::string_view(format().trim_space ? " \t\v\f" : "")) weights.at(byte(c)) = kUnusual;
    weights.at(byte(format().field_delimiter.front())) = 1;
    return weights;
  }

  [[nodiscard]] const Format& format() const { return splitter_.format(); }

  bool widen() {
    if (window_.text().size() <= TextWindow::kMostBytes) return window_.widen();
    throw file_error(path_, fmt::format("the record on line {} is longer than 128 MB. Is a quote left open, or "
                                        "{} wrong?",
                                        window_.place().line, format().lenient ? "--quotes" : "RECORD_DELIMITER"));
  }

  std::size_t line_end(std::string_view mark = "\n") {
    std::size_t end = kNowhere;
    do {
      end = mark.size() == 1 ? window_.text().find(mark.front()) : window_.text().find(mark);
    } while (end == kNowhere && widen());
    return end;
  }

  bool skip_line() {
    const std::string& own = format().record_delimiter;
    const bool is_own = !own.empty() && window_.text().find(own) < window_.text().find('\n');
    const std::string_view mark = is_own ? std::string_view(own) : "\n";
    const std::size_t end = line_end(mark);
    take(end == kNowhere ? window_.text().size() : end + mark.size());
    return end != kNowhere;
  }

  void take(std::size_t size) {
    const bool ends_in_cr = window_.text().substr(0, size).ends_with('\r');
    window_.take(size);
    if (ends_in_cr) window_.start_line();
  }

  bool split(Record& record) {
    if (window_.text().empty() && !window_.widen()) return false;
    // Near the window's end, a delimiter may be cut in two.
    const std::size_t margin = format().field_delimiter.size() + format().record_delimiter.size() + 2;
    std::size_t size = splitter_.split(window_.text(), record);
    while (!window_.is_last() && splitter_.reach() + margin >= window_.text().size()) {
      widen();
      size = splitter_.split(window_.text(), record);
    }
    record.start = window_.place();
    take(size);
    // When records end with another delimiter, the file's final line end is not a record.
    return size != record.text.size() || (record.text != "\n" && record.text != "\r\n");
  }

  std::filesystem::path path_;
  TextWindow window_;
  Splitter splitter_;
  std::vector<std::string> header_;
  std::int64_t count_ = 0;
};

bool has_plain_options(const Format& format) {
  const auto is_plain_mark = [&](const std::string& mark) {
    return mark.find_first_of(format.field_delimiter + "\"'\r\n") == kNowhere;
  };
  return format.field_delimiter.size() == 1 && (format.record_delimiter == "\n" || format.record_delimiter == "\r\n") &&
         format.encoding == "UTF-8" && format.empty_field_as_null && format.skip_byte_order_mark &&
         std::ranges::all_of(format.null_if, is_plain_mark);
}

}  // namespace

std::unique_ptr<RecordReader> read_csv(const std::filesystem::path& path, const Format& format) {
  return std::make_unique<CsvRecords>(path, format);
}

std::optional<PlainCsv> skim_csv(const std::filesystem::path& path, const Format& format, const Watch& watch) {
  if (!has_plain_options(format)) return std::nullopt;
  return CsvRecords(path, format).skim(watch);
}

}  // namespace firn::files
