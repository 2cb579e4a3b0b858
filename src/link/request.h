// What a command asks of Firn, and the interfaces of both ends. Requests are plain data, since the Firn that carries
// them out may be another process.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/watch.h"
#include "execution/client_files.h"
#include "execution/services.h"
#include "execution/session_context.h"
#include "ingest/loader/load_request.h"
#include "introspection/health/health.h"
#include "introspection/health/survey.h"

namespace firn::link {

using ingest::loader::LoadRequest;

/// The process's exit status.
enum class Status : std::uint8_t { Success = 0, Failure = 1, Usage = 2 };

/// The format of a command's output. Only `firn status` takes Mermaid.
enum class Format : std::uint8_t { Table, Csv, Json, Mermaid };

struct RunStatement {
  std::string sql;
  bool prints = true;
};

struct VerifyTables {
  /// An empty list means all dynamic tables.
  std::vector<std::string> names;
  bool prints = true;
};

struct BackUp {
  /// The folder in which the command is to save the files.
  std::string folder;
};

/// Prints a table's rows and changes until the request is cancelled, or the Firn that carries it out wants to end. The
/// answer's summary is the position to go on from.
struct TailTable {
  std::string table;
  /// The position to start after. If it is empty, the first batch has all the rows.
  std::string from;
  /// Whether to end as soon as all that is committed has been printed.
  bool once = false;
  /// Whether an earlier request of the command has printed the header of CSV.
  bool has_header = false;
};

struct CompleteWord {
  std::string word;
  bool after_dot = false;
};

using Request = std::variant<RunStatement, LoadRequest, VerifyTables, CompleteWord, introspection::HealthQuestion,
                             introspection::Proposal, BackUp, TailTable>;

struct Answer {
  Status status = Status::Success;
  /// The outcome in a few words, such as `3 rows in 1.2 ms`.
  std::string summary;
  std::vector<std::string> completions;
  introspection::Health health;
  introspection::Survey survey;
};

/// The state of a command's session.
struct SessionSnapshot {
  /// The names are as they are stored.
  execution::SessionContext context;
  std::map<std::string, std::string> parameters;
  bool in_transaction = false;
  /// Whether a new session with this context and these parameters would serve as well.
  bool replaceable = true;
};

/// How a command's session starts.
struct SessionOptions {
  /// The names are as a user types them.
  execution::SessionContext context;
  std::map<std::string, std::string> parameters;
  Format format = Format::Table;
  bool shows_progress = false;
  bool needs_scheduler = false;
  // The remaining members are what the command expects of a Firn that is already running.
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
  /// Writes to standard output.
  virtual void print(std::string_view text) = 0;
  /// Writes to standard error.
  virtual void note(std::string_view text) = 0;
  /// Announces a step of the request. The watch is valid until the next step, or until something is printed.
  virtual Watch step(const std::string& label) = 0;
  /// Whether the command is the guest of a Firn that waits for its guests to pause, so that it can end.
  [[nodiscard]] virtual bool is_asked_to_pause() const { return false; }
};

/// A session that carries out a command's requests, one at a time.
class Worker {
 public:
  virtual ~Worker() = default;
  /// Throws if the request fails.
  virtual Answer perform(const Request& request) = 0;
  [[nodiscard]] virtual SessionSnapshot snapshot() const = 0;
};

}  // namespace firn::link
