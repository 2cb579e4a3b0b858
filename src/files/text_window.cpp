#include "files/text_window.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace firn::files {
namespace {

Place after(Place place, std::string_view text) {
  place.byte_offset += std::ssize(text);
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    text.remove_prefix(end + 1);
    ++place.line;
    place.character = 1;
  }
  place.character += static_cast<std::int64_t>(utf8::length(text));
  return place;
}

void require_text(const std::filesystem::path& path, std::string_view start, const Format& format) {
  switch (signature_of(path, start)) {
    case Signature::Parquet:
      throw file_error(path, "it is a Parquet file. Give the file format TYPE = PARQUET");
    case Signature::Avro:
      throw file_error(path, "it is an Avro file. Give the file format TYPE = AVRO");
    case Signature::Zip:
      throw file_error(path, "it is a workbook or a zip archive. Save or unpack it as CSV first");
    case Signature::None:
      break;
  }
  // UTF-16 without its mark is valid UTF-8, and would load with a zero byte beside each letter.
  if (std::ranges::count(start.substr(0, 4), '\0') > 1 && format.field_delimiter.find('\0') == std::string::npos) {
    throw file_error(
        path,
        fmt::format("it is not UTF-8 text, since it begins with zero bytes. If it is UTF-16, give {}",
                    format.lenient ? "--encoding utf-16le or --encoding utf-16be" : "the file format's ENCODING"));
  }
}

}  // namespace

Place Record::place_of(std::size_t offset) const { return after(start, text.substr(0, offset)); }

TextWindow::TextWindow(const std::filesystem::path& path, const Format& format) : file_(path, format.encoding) {
  widen();
  require_text(path, text_, format);
  if (file_.has_byte_order_mark() && !format.skip_byte_order_mark) text_.insert(0, "\xEF\xBB\xBF");
}

bool TextWindow::widen() {
  text_.erase(0, std::exchange(position_, 0));
  const std::size_t before = text_.size();
  while (!last_ && text_.size() <= 2 * before) last_ = !file_.read_more(text_);
  return text_.size() > before;
}

void TextWindow::take(std::size_t size) {
  place_ = after(place_, text().substr(0, size));
  position_ += size;
}

std::optional<Fault> check_characters(std::string& text, const Format& format) {
  if (utf8::is_valid(text)) return std::nullopt;
  text = utf8::encode(utf8::decode(text));
  if (format.replace_invalid_characters) return std::nullopt;
  if (format.lenient) {
    return Fault{errc::kInvalidCharacters,
                 fmt::format("'{}' is not UTF-8. {}", utf8::prefix(text, 60), kEncodingAdvice)};
  }
  return Fault{errc::kInvalidCharacters,
               fmt::format("Invalid UTF8 detected in string '{}'. Give the file format's ENCODING, or set "
                           "REPLACE_INVALID_CHARACTERS = TRUE.",
                           utf8::prefix(text, 100))};
}

}  // namespace firn::files
