#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/block_tracker.h"

namespace firn::sql {

struct StatementText {
  std::string text;  ///< The text from its first token, without the `;`.
  int line = 1;      ///< The line of that token, counted over all the text fed so far.
};

/// Cuts a script into statements as it arrives, in pieces of any size. It reads each character once.
/// A block of Snowflake Scripting stays in one piece.
class Splitter {
 public:
  /// Returns the statements that `text` completes. Empty ones, and a leading byte-order mark, are left out.
  std::vector<StatementText> feed(std::string_view text);
  /// Ends the input, and returns the last statement if it had no `;`. The splitter can then be used again.
  std::optional<StatementText> finish();
  /// Returns whether a statement or a block comment has begun and not ended.
  [[nodiscard]] bool is_pending() const { return !current_.text.empty() || mode_ == Mode::BlockComment; }

 private:
  enum class Mode : std::uint8_t { Code, String, QuotedName, Dollars, LineComment, BlockComment };

  /// Takes one character, and returns whether it ends a statement.
  bool step(char c);
  bool step_code(char c, char previous);
  void keep(char c);
  void track(char c);

  Mode mode_ = Mode::Code;
  char previous_ = 0;  ///< The last character, if it can be the first of a pair such as `--`.
  bool in_word_ = false;
  /// Whether the splitter is inside `@stage/path` or `file://path`, where nothing begins a comment.
  bool in_location_ = false;
  std::string word_;
  BlockTracker blocks_;
  int line_ = 1;
  StatementText current_;
};

/// Splits a complete script.
std::vector<StatementText> split_script(std::string_view text);

}  // namespace firn::sql
