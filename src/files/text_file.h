// Reads text files in any encoding.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "files/byte_file.h"

namespace firn::files {

/// What a command tells its user about text that is not UTF-8.
inline constexpr std::string_view kEncodingAdvice = "Name its encoding, as in --encoding windows-1252.";

/// Whether TextFile accepts this name of an encoding.
bool is_encoding(const std::string& name);

/// A file's text, as UTF-8.
class TextFile {
 public:
  /// The file is in the encoding that its byte-order mark says; else in `encoding`, as iconv names it; else in UTF-8.
  TextFile(const std::filesystem::path& path, std::string encoding);
  ~TextFile();
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  /// Reads a line of a command's script, without its LF, CRLF or CR. Returns false after the last line, and throws for
  /// a line that is not text.
  bool read_line(std::string& line);
  /// Appends the next piece of the file, with its line ends as they are, and returns false after the last. It does not
  /// check UTF-8, and must not be mixed with `read_line`.
  bool read_more(std::string& text);
  [[nodiscard]] bool has_byte_order_mark() const { return marked_; }
  /// Whether the file is read without decoding. This is known only once something has been read.
  [[nodiscard]] bool is_utf8() const { return decoder_ == nullptr; }
  [[nodiscard]] const ByteFile& bytes() const { return bytes_; }

 private:
  class Decoder;
  bool fill();
  void choose_decoder(std::string& start);

  std::filesystem::path path_;
  ByteFile bytes_;
  std::unique_ptr<Decoder> decoder_;
  std::string encoding_;
  bool started_ = false;
  bool marked_ = false;
  std::string text_;
  std::size_t position_ = 0;
  std::int64_t line_number_ = 0;
};

}  // namespace firn::files
