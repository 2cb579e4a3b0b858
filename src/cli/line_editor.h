#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/options.h"

namespace firn::cli {

/// Reads statements from a terminal, with editing, history and completion. A statement of several lines is edited and
/// recalled as a whole. History is kept in $FIRN_HISTORY, else ~/.firn_history, without passwords and keys.
class LineEditor {
 public:
  explicit LineEditor(Worker& worker);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// Returns whole statements, an empty text after Ctrl-C, or nothing once the user leaves.
  std::optional<std::string> read();

 private:
  class Terminal;
  std::unique_ptr<Terminal> terminal_;
};

}  // namespace firn::cli
