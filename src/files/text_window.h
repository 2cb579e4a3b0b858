#pragma once

#include <filesystem>
#include <string>

#include "files/records.h"
#include "files/text_file.h"

namespace firn::files {

/// The part of a text file that a reader has yet to take, as far as it is in memory.
class TextWindow {
 public:
  /// No record may be longer than this.
  static constexpr std::size_t kMostBytes = std::size_t{128} << 20U;

  TextWindow(const std::filesystem::path& path, const Format& format);

  [[nodiscard]] std::string_view text() const { return std::string_view(text_).substr(position_); }
  /// Whether `text` reaches the end of the file.
  [[nodiscard]] bool is_last() const { return last_; }
  /// Returns where `text` begins.
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] const TextFile& file() const { return file_; }

  /// Makes `text` at least twice as long, which invalidates references into it. Returns false if the file has no more.
  bool widen();
  void take(std::size_t size);
  /// Does what `take` does, for text that is known to be one whole line.
  void take_line(std::size_t size) {
    position_ += size;
    place_ = {place_.line + 1, 1, place_.byte_offset + static_cast<std::int64_t>(size)};
  }
  /// Counts a line that ended in CR alone, which `take` does not.
  void start_line() { place_ = {place_.line + 1, 1, place_.byte_offset}; }

 private:
  TextFile file_;
  std::string text_;
  std::size_t position_ = 0;
  bool last_ = false;
  Place place_;
};

/// Returns a fault if the text is not UTF-8, or mends the text if the format allows that.
std::optional<Fault> check_characters(std::string& text, const Format& format);

}  // namespace firn::files
