#include "ingest/loader/line_check.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "files/byte_file.h"
#include "ingest/loader/table_rows.h"

namespace firn::ingest::loader {
namespace {

constexpr std::size_t kLinesPieceSize = std::size_t{1} << 18U;
/// No label of totals or of a footer is longer than this.
constexpr std::size_t kLabelSize = 64;

class LineCheck {
 public:
  explicit LineCheck(const Survey& sample) : delimiter_(sample.source.delimiter), in_header_(!sample.positional) {}

  /// Returns false for a line that needs a closer look.
  bool take(std::string_view line) {
    if (line.empty() || line == "\r") {
      after_blank_ = true;
      return true;
    }
    if (after_blank_) return false;
    const auto* first = std::ranges::find_if_not(line, [&](char c) { return is_around_field(c); });
    if (first == line.end()) return false;
    std::string_view start(first, line.end());
    const bool marked = start.starts_with("\uFEFF");
    if (std::exchange(in_header_, false)) {
      first_name_ =
          label_of(marked ? start.substr(std::min(start.find_first_not_of("\uFEFF\""), start.size())) : start);
      return true;
    }
    // Most lines begin with a number. A footer that does so is too short for the engine, which refuses it itself.
    if (is_ascii_digit(*first)) {
      last_label_.clear();
      return !first_name_.starts_with(*first) || label_of(start) != first_name_;
    }
    const std::string_view label = label_of(start);
    last_label_ = label;
    return !marked && label != first_name_ && !is_subtotal_label(label);
  }

  [[nodiscard]] bool ends_with_data() const { return !is_totals_label(last_label_) && !is_footer_text(last_label_); }

 private:
  [[nodiscard]] bool is_around_field(char c) const { return c == delimiter_ || c == '"' || is_ascii_space(c); }

  [[nodiscard]] std::string_view label_of(std::string_view start) const {
    start = start.substr(0, kLabelSize);
    return {start.begin(),
            std::ranges::find_if(start, [&](char c) { return c == delimiter_ || c == '"' || c == '\r'; })};
  }

  char delimiter_;
  bool in_header_;
  bool after_blank_ = false;
  std::string first_name_, last_label_;
};

}  // namespace

bool has_only_data_lines(const Survey& sample, const std::stop_token& stop) {
  files::ByteFile file(sample.path);
  LineCheck check(sample);
  std::string cut_line;
  char last_byte = 0;
  for (std::string piece = file.read(kLinesPieceSize); !piece.empty(); piece = file.read(kLinesPieceSize)) {
    if (stop.stop_requested()) throw cancelled_error();
    if (piece.find("\\\"") != std::string::npos || (last_byte == '\\' && piece.front() == '"')) return false;
    last_byte = piece.back();
    std::string_view rest = piece;
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      if (!check.take(cut_line.empty() ? rest.substr(0, end) : cut_line.append(rest, 0, end))) return false;
      cut_line.clear();
      rest.remove_prefix(end + 1);
    }
    cut_line += rest;
  }
  return check.take(cut_line) && check.ends_with_data();
}

}  // namespace firn::ingest::loader
