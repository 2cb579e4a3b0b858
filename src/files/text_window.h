#pragma once

#include <filesystem>
#include <string>

#include "files/records.h"
#include "files/text_file.h"

namespace firn::files {

/// The part of a text file that a reader has yet to take, as far as it is in memory.
class TextWindow {
 public:
  /// No record is longer.
  static constexpr std::size_t kMostBytes = std::size_t{128} << 20U;

  TextWindow(const std::filesystem::path& path, const Format& format);

  [[nodiscard]] std::string_view text() const { return std::string_view(text_).substr(position_); }
  /// Whether `text` reaches the end of the file.
  [[nodiscard]] bool is_last() const { return last_; }
  /// Where `text` begins.
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] const TextFile& file() const { return file_; }

  /// Makes `text` at least twice as long, and ends all views of it. False if there was no more.
  bool widen();
  void take(std::size_t size);
  /// The same, for what is known to be one whole line.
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

/// Mends the text if the format allows it. Otherwise gives the fault, unless it is UTF-8.
std::optional<Fault> check_characters(std::string& text, const Format& format);

}  // namespace firn::files
