#pragma once

#include <string>
#include <string_view>

#include "cli/options.h"

namespace firn::cli {

/// Talks with whoever is at standard input. It writes to standard output, unless that is for JSON or CSV.
class Dialogue {
 public:
  /// With `yes` it asks nothing: it approves, and takes each default.
  Dialogue(Format format, bool yes) : format_(format), yes_(yes) {}

  void say(std::string_view text) const;
  /// Returns the user's answer, which is empty at the end of the input.
  std::string ask(std::string_view question);
  /// Returns the letter that the user chooses. The first letter approves, and the end of the input chooses the last.
  char choose(std::string_view question, std::string_view letters);
  bool approves(std::string_view question) { return choose(std::string(question) + " [y]es, [n]o:", "yn") == 'y'; }
  [[nodiscard]] bool has_ended() const { return yes_ || ended_; }

 private:
  void write(std::string_view text) const;

  Format format_;
  bool yes_;
  bool ended_ = false;
};

}  // namespace firn::cli
