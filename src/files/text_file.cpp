#include "files/text_file.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/strings.h"
#include "base/words.h"

namespace firn::files {
namespace {

constexpr std::size_t kChunkSize = std::size_t{1} << 18;

struct ByteOrderMark {
  std::string_view bytes;
  const char* encoding;
};
/// The mark of UTF-32LE must come before that of UTF-16LE, with which it begins.
constexpr auto kByteOrderMarks = std::to_array<ByteOrderMark>({{"\xEF\xBB\xBF", "UTF-8"},
                                                               {{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
                                                               {{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
                                                               {"\xFF\xFE", "UTF-16LE"},
                                                               {"\xFE\xFF", "UTF-16BE"}});

bool is_open(iconv_t converter) { return reinterpret_cast<std::intptr_t>(converter) != -1; }

}  // namespace

bool is_encoding(const std::string& name) {
  iconv_t converter = iconv_open("UTF-8", name.c_str());
  return is_open(converter) && iconv_close(converter) == 0;
}

class TextFile::Decoder {
 public:
  explicit Decoder(const char* encoding) : converter_(iconv_open("UTF-8", encoding)) {
    if (!is_open(converter_)) throw Error(errc::kResource, fmt::format("This system cannot read {}.", encoding));
  }
  ~Decoder() { iconv_close(converter_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  /// Appends the decoded bytes, and keeps a character that is cut off for the next call. Empty `bytes` mean the end of
  /// the file. Returns false for bytes that it cannot decode.
  bool decode(std::string_view bytes, std::string& text) {
    if (bytes.empty()) return pending_.empty();
    pending_ += bytes;
    std::string decoded(pending_.size() * 4, '\0');
    char* from = pending_.data();
    char* to = decoded.data();
    std::size_t left = pending_.size();
    std::size_t room = decoded.size();
    const bool failed = iconv(converter_, &from, &left, &to, &room) == static_cast<std::size_t>(-1) && errno == EILSEQ;
    text.append(decoded.data(), to);
    pending_.erase(0, pending_.size() - left);
    return !failed;
  }

 private:
  iconv_t converter_;
  std::string pending_;
};

TextFile::TextFile(const std::filesystem::path& path, std::string encoding)
    : path_(path), bytes_(path), encoding_(std::move(encoding)) {}

TextFile::~TextFile() = default;

/// Takes any byte-order mark off the file's first bytes.
void TextFile::choose_decoder(std::string& start) {
  const auto* mark = std::ranges::find_if(kByteOrderMarks, [&](auto each) { return start.starts_with(each.bytes); });
  marked_ = mark != kByteOrderMarks.end();
  if (marked_) {
    encoding_ = mark->encoding;
    start.erase(0, mark->bytes.size());
  }
  if (!encoding_.empty() && !is_one_of(ascii_upper(encoding_), "UTF-8 UTF8"))
    decoder_ = std::make_unique<Decoder>(encoding_.c_str());
}

bool TextFile::fill() {
  text_.erase(0, std::exchange(position_, 0));
  return read_more(text_);
}

bool TextFile::read_more(std::string& text) {
  std::string bytes = bytes_.read(kChunkSize);
  if (!std::exchange(started_, true)) choose_decoder(bytes);
  if (!decoder_) {
    text += bytes;
  } else if (!decoder_->decode(bytes, text)) {
    throw file_error(path_, fmt::format("it is not {} text", encoding_));
  }
  return !bytes.empty();
}

bool TextFile::read_line(std::string& line) {
  std::size_t length = 0;
  // One character past the line's end must be in view, to tell CR from CRLF.
  do {
    while (position_ + length < text_.size() && text_[position_ + length] != '\n' && text_[position_ + length] != '\r')
      ++length;
  } while (position_ + length + 1 >= text_.size() && fill());
  if (position_ == text_.size()) return false;
  line.assign(text_, position_, length);
  position_ += length;
  position_ = std::min(text_.size(), position_ + (text_.compare(position_, 2, "\r\n") == 0 ? 2 : 1));
  ++line_number_;
  if (!utf8::is_valid(line) || line.find('\0') != std::string::npos)
    throw file_error(path_, fmt::format("line {} is not UTF-8 text. {}", line_number_, kEncodingAdvice));
  return true;
}

}  // namespace firn::files
