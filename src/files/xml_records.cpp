// The XML reader, which gives a record for each document of a file, or for each child of their roots.

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "files/byte_file.h"
#include "files/records.h"
#include "files/text_window.h"
#include "types/xml_parser.h"

namespace firn::files {
namespace {

class XmlRecords final : public RecordReader {
 public:
  XmlRecords(const std::filesystem::path& path, const Format& format)
      : path_(path), format_(format), window_(path, format) {}

  bool read(Record& record) override {
    while (!finished_ && (parser_ || start_document())) {
      if (std::optional<xml::Parser::Element> element = parser_->take()) {
        fill(record, element->begin, element->end);
        record.fields.front().text = std::move(element->json);
        return true;
      }
      if (const auto& problem = parser_->problem()) {
        const std::size_t offset = std::clamp(problem->offset, taken_, fed_);
        fill(record, taken_, offset);
        record.fault = {errc::kBadXml, "Error parsing XML: " + problem->message, record.text.size()};
        finished_ = true;
        return true;
      }
      if (const std::optional<std::size_t> end = parser_->end_of_root()) {
        take_until(*end);
        parser_.reset();
      } else {
        feed();
      }
    }
    return false;
  }

  [[nodiscard]] double share_read() const override { return window_.file().bytes().share_read(); }

 private:
  bool start_document() {
    while (!window_.text().empty() || window_.widen()) {
      if (!is_ascii_space(window_.text().front())) {
        parser_.emplace(xml::ParseOptions{.keeps_text = format_.disable_auto_convert,
                                          .preserves_space = format_.preserve_space,
                                          .strips_outer_element = format_.strip_outer_element,
                                          .is_utf8 = !window_.file().is_utf8(),
                                          .stops_after_root = true});
        taken_ = fed_ = 0;
        was_fed_all_ = false;
        return true;
      }
      window_.take(1);
    }
    return false;
  }

  /// Pieces start small, since a file may hold many short documents, and grow with the record.
  void feed() {
    constexpr std::size_t kLeastPiece = 4096;
    const std::size_t pending = fed_ - taken_;
    if (pending > TextWindow::kMostBytes) {
      throw file_error(path_, fmt::format("the element on line {} is longer than 128 MB. If its children are the rows, "
                                          "set STRIP_OUTER_ELEMENT = TRUE.",
                                          window_.place().line));
    }
    finished_ = was_fed_all_;
    if (finished_) return;
    was_fed_all_ = pending == window_.text().size() && !window_.widen();
    const std::string_view piece = window_.text().substr(pending, std::max(pending, kLeastPiece));
    parser_->feed(piece, was_fed_all_);
    fed_ += piece.size();
  }

  void take_until(std::size_t offset) {
    window_.take(offset - taken_);
    taken_ = offset;
  }

  void fill(Record& record, std::size_t begin, std::size_t end) {
    take_until(begin);
    record = {.fields = {Field{}},
              .number = ++count_,
              .start = window_.place(),
              .text = window_.text().substr(0, end - begin)};
    take_until(end);
  }

  std::filesystem::path path_;
  Format format_;
  TextWindow window_;
  std::optional<xml::Parser> parser_;
  /// These are offsets in the current document: where the window begins, and how far the parser has been fed.
  std::size_t taken_ = 0, fed_ = 0;
  bool was_fed_all_ = false;
  bool finished_ = false;
  std::int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> read_xml(const std::filesystem::path& path, const Format& format) {
  return std::make_unique<XmlRecords>(path, format);
}

}  // namespace firn::files
