// What a command asks of Firn. It is plain data, since the Firn that does it may be another process.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/watch.h"
#include "cli/options.h"
#include "execution/client_files.h"
#include "introspection/health.h"
#include "introspection/survey.h"

namespace firn::cli {

struct RunStatement {
  std::string sql;
  bool prints = true;
};

struct VerifyTables {
  /// Empty is all.
  std::vector<std::string> names;
  bool prints = true;
};

struct BackUp {
  /// Where the command is to save the files.
  std::string folder;
};

struct CompleteWord {
  std::string word;
  bool after_dot = false;
};

using Work = std::variant<RunStatement, LoadRequest, VerifyTables, CompleteWord, introspection::HealthQuestion,
                          introspection::Proposal, BackUp>;

struct Answer {
  Status status = Status::Success;
  /// In a few words: `3 rows in 1.2 ms`.
  std::string summary;
  std::vector<std::string> completions;
  introspection::Health health;
  introspection::Survey survey;
};

/// The state of a command's session.
struct Standing {
  /// Names as they are stored.
  execution::SessionContext context;
  std::map<std::string, std::string> parameters;
  bool in_transaction = false;
  /// Whether a new session with this context and these parameters would serve as well.
  bool replaceable = true;
};

/// How a command's session starts.
struct Opening {
  /// Names as a user types them.
  execution::SessionContext context;
  std::map<std::string, std::string> parameters;
  Format format = Format::Table;
  bool shows_progress = false;
  bool needs_scheduler = false;
  // What it expects of a Firn that is already running.
  bool strict = false;
  /// The start of a manual clock, in microseconds.
  std::optional<std::int64_t> clock;
  execution::MappedUrls mapped_urls;
  std::int64_t memory_limit_bytes = 0;
  std::string engine;
};

/// The user's end of a command: their screen and their files.
class Console : public execution::ClientFiles {
 public:
  /// To standard output.
  virtual void print(std::string_view text) = 0;
  /// To standard error.
  virtual void note(std::string_view text) = 0;
  /// Starts a part of the work. The watch is good until the next part, or until something is printed.
  virtual Watch step(const std::string& label) = 0;
};

/// A session that does a command's work, one piece at a time.
class Worker {
 public:
  virtual ~Worker() = default;
  /// Throws if the work fails.
  virtual Answer perform(const Work& work) = 0;
  [[nodiscard]] virtual Standing standing() const = 0;
};

}  // namespace firn::cli
