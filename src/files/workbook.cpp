#include "files/workbook.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/strings.h"
#include "files/byte_file.h"
#include "plan/file_source.h"

namespace firn::files {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostColumns = 16'384;
constexpr std::size_t kMostStringBytes = std::size_t{1} << 30U;

std::optional<std::size_t> number_in(std::string_view text, int base = 10) {
  std::size_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number, base);
  return problem == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

struct Relationship {
  std::string id, type, part;
};

/// Returns the parts that `part` refers to. An empty name stands for the archive itself.
std::vector<Relationship> relationships_of(const ZipArchive& archive, const fs::path& part) {
  const std::string list = part.parent_path() / "_rels" / (part.filename().string() + ".rels");
  if (!archive.has(list)) return {};
  std::vector<Relationship> found;
  XmlReader xml(archive, list);
  for (XmlTag tag; xml.read(tag);) {
    if (!tag.opens("Relationship")) continue;
    const fs::path target = (part.parent_path() / tag.attribute("Target")).lexically_normal().relative_path();
    found.push_back({std::string(tag.attribute("Id")), fs::path(tag.attribute("Type")).filename(), target});
  }
  return found;
}

/// Characters that XML cannot hold are written as `_x000D_`.
std::string unescaped(std::string_view text) {
  constexpr std::size_t kEscapeSize = 7;
  constexpr std::size_t kFirstSurrogate = 0xD800;
  std::string plain;
  for (std::size_t at = text.find("_x"); at != std::string_view::npos; at = text.find("_x")) {
    const bool has_form = at + kEscapeSize <= text.size() && text[at + kEscapeSize - 1] == '_';
    const std::size_t code =
        has_form ? number_in(text.substr(at + 2, 4), 16).value_or(kFirstSurrogate) : kFirstSurrogate;
    const bool is_escape = code < kFirstSurrogate;
    plain += text.substr(0, is_escape ? at : at + 2);
    if (is_escape) utf8::append(plain, static_cast<char32_t>(code));
    text.remove_prefix(at + (is_escape ? kEscapeSize : 2));
  }
  return plain += text;
}

/// Reads to the end of a string, which may be in runs of different fonts, and have a guide to its pronunciation.
std::string read_rich_text(XmlReader& xml, std::string_view element) {
  std::string text;
  bool in_guide = false;
  for (XmlTag tag; xml.read(tag) && !tag.closes(element);) {
    if (tag.name == "rPh") in_guide = tag.is_start;
    if (tag.closes("t") && !in_guide) text += unescaped(tag.text);
  }
  return text;
}

/// Returns the position that the letters of `BC12` stand for.
std::size_t column_of(std::string_view reference) {
  std::size_t number = 0;
  for (const char c : reference) {
    if (!is_ascii_letter(c) || number > kMostColumns) break;
    number = (number * 26) + static_cast<std::size_t>(ascii_upper(c) - 'A' + 1);
  }
  return number - 1;
}

}  // namespace

class Workbook::SheetRecords final : public RecordReader {
 public:
  SheetRecords(const Workbook& book, const Sheet& sheet, bool decimal_comma)
      : book_(book), xml_(book.archive_, sheet.part), decimal_comma_(decimal_comma) {}

  bool read(Record& record) override {
    record.fields.clear();
    record.fault.reset();
    std::size_t column = 0;
    for (XmlTag tag; xml_.read(tag);) {
      if (tag.opens("row")) {
        row_ = number_in(tag.attribute("r")).value_or(row_ + 1);
        column = 0;
      } else if (tag.opens("c")) {
        if (!tag.attribute("r").empty()) column = column_of(tag.attribute("r"));
        read_cell(tag, column++, record);
      } else if (tag.closes("row") && !record.fields.empty()) {
        record.number = ++count_;
        record.start = {.line = static_cast<std::int64_t>(row_)};
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] double share_read() const override { return xml_.share_read(); }

 private:
  [[nodiscard]] Error damage() const {
    return file_error(book_.archive_.path(), fmt::format("row {} of its sheet is damaged", row_));
  }

  void read_cell(const XmlTag& cell, std::size_t column, Record& record) {
    std::string stored;
    bool has_formula = false;
    for (XmlTag tag; xml_.read(tag) && !tag.closes("c");) {
      has_formula = has_formula || tag.opens("f");
      if (tag.opens("is")) stored = read_rich_text(xml_, "is");
      if (tag.closes("v")) stored = std::move(tag.text);
    }
    const bool lacks_result = has_formula && stored.empty() && cell.attribute("t") != "str";
    if (lacks_result && !record.fault) {
      record.fault = {errc::kBadFile,
                      "a formula has no saved result. Open the workbook in a spreadsheet, and save it again.", 0,
                      column};
    }
    std::string text = stored.empty() ? "" : text_of(cell, stored);
    if (text.empty() && !lacks_result) return;
    if (column >= kMostColumns) throw damage();
    record.fields.resize(std::max(record.fields.size(), column + 1), {.null = true});
    record.fields[column] = {std::move(text)};
  }

  [[nodiscard]] std::string text_of(const XmlTag& cell, const std::string& stored) const {
    const std::string_view type = cell.attribute("t");
    if (type == "s") {
      const std::size_t index = number_in(stored).value_or(book_.strings_.size());
      if (index >= book_.strings_.size()) throw damage();
      return book_.strings_[index];
    }
    if (type == "b") return stored == "0" || stored == "false" ? "false" : "true";
    if (type == "str") return unescaped(stored);
    if (!type.empty() && type != "n") return stored;
    const std::size_t style = number_in(cell.attribute("s")).value_or(0);
    const CellFormat format = style < book_.formats_.size() ? book_.formats_[style] : CellFormat();
    return format.text_of(trimmed(stored), book_.from_1904_, decimal_comma_);
  }

  const Workbook& book_;
  XmlReader xml_;
  bool decimal_comma_;
  std::size_t row_ = 0;
  std::int64_t count_ = 0;
};

Workbook::Workbook(const fs::path& path) : archive_(path) {
  const std::vector<Relationship> documents = relationships_of(archive_, "");
  const auto main = std::ranges::find(documents, "officeDocument", &Relationship::type);
  if (main == documents.end() || !main->part.ends_with(".xml")) {
    throw file_error(path, archive_.has("mimetype") || main != documents.end()
                               ? "it is a document of another kind than .xlsx. Save it as .xlsx or CSV."
                               : "it is a zip archive, and not a workbook. Unpack it first.");
  }
  const std::vector<Relationship> parts = relationships_of(archive_, main->part);
  XmlReader xml(archive_, main->part);
  for (XmlTag tag; xml.read(tag);) {
    if (tag.attribute("date1904") == "1" || tag.attribute("date1904") == "true") from_1904_ = true;
    const auto part =
        tag.opens("sheet") ? std::ranges::find(parts, tag.attribute("id"), &Relationship::id) : parts.end();
    if (part == parts.end() || part->type != "worksheet") continue;
    const std::string_view state = tag.attribute("state");
    sheets_.push_back({std::string(tag.attribute("name")), part->part, !state.empty() && state != "visible"});
  }
  if (sheets_.empty()) throw file_error(path, "it has no worksheet");
  for (const Relationship& part : parts) {
    if (part.type == "sharedStrings" && archive_.has(part.part)) read_strings(part.part);
    if (part.type == "styles") read_styles(part.part);
  }
}

void Workbook::read_strings(const std::string& part) {
  XmlReader xml(archive_, part);
  std::size_t bytes = 0;
  for (XmlTag tag; xml.read(tag);) {
    if (tag.opens("si")) bytes += sizeof(std::string) + strings_.emplace_back(read_rich_text(xml, "si")).size();
    if (bytes > kMostStringBytes) throw file_error(archive_.path(), "it has more than 1 GB of text. Save it as CSV.");
  }
}

void Workbook::read_styles(const std::string& part) {
  std::map<std::size_t, CellFormat> custom;
  bool among_cell_styles = false;
  XmlReader xml(archive_, part);
  for (XmlTag tag; xml.read(tag);) {
    const std::size_t id = number_in(tag.attribute("numFmtId")).value_or(0);
    if (tag.opens("numFmt")) custom.emplace(id, tag.attribute("formatCode"));
    if (tag.name == "cellXfs") among_cell_styles = tag.is_start;
    if (tag.opens("xf") && among_cell_styles)
      formats_.push_back(custom.contains(id) ? custom.at(id) : CellFormat::built_in(static_cast<std::int64_t>(id)));
  }
}

std::unique_ptr<RecordReader> Workbook::read(const Sheet& sheet, bool decimal_comma) const {
  return std::make_unique<SheetRecords>(*this, sheet, decimal_comma);
}

}  // namespace firn::files
