// Load history: the files that COPY has loaded into each table. It is committed with their rows.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"
#include "engine/engine.h"

namespace firn::storage {

class Statement;

struct Load {
  enum class Status : std::uint8_t { Loaded, PartiallyLoaded, Failed };

  std::string id;
  /// Identifies the file, and is the same whichever stage it is reached through.
  std::string address;
  std::string stage, name;
  std::string stamp, checksum;
  std::int64_t size = 0;
  Instant time;
  Status status = Status::Loaded;
  std::int64_t rows_parsed = 0, rows_loaded = 0, errors = 0, error_limit = 1;
  std::optional<std::string> first_error, first_error_column;
  std::optional<std::int64_t> first_error_line, first_error_character;
  /// The pipe that loaded the file, or zero. Its name has three parts, and is as it was then.
  ObjectId pipe{};
  std::vector<std::string> pipe_name;
  std::optional<Instant> pipe_received;
};

/// What a pipe knows of one file. Unlike the table's history, this outlasts TRUNCATE.
struct PipeFile {
  enum class State : std::uint8_t { Queued, Loaded, Failed };

  State state = State::Loaded;
  /// The stamp is the last that the pipe saw. The size and the checksum are of the contents that it read.
  std::string stamp, checksum;
  std::int64_t size = 0;
  Instant time;
  /// The file's place in its batch, whose files share a time.
  std::int64_t place = 0;
  /// When the pipe first found that the stage no longer has the file.
  std::optional<Instant> missing_since;
};
/// A pipe's files, by their addresses.
using PipeFiles = std::unordered_map<std::string, PipeFile>;

/// Returns the table's loads, oldest first, including those of the statement's own transaction.
std::vector<Load> loads_of(Statement& statement, ObjectId table);
void record_load(Statement& statement, ObjectId table, const Load& load);
void forget_loads(Statement& statement, ObjectId table);
void forget_loads_if(Statement& statement, ObjectId table, const std::function<bool(const Load&)>& test);
/// Returns a text that changes whenever the table's history does. Its cost does not grow with that history.
std::string version_of_loads(Statement& statement, ObjectId table);

/// Returns what is committed of a pipe's files.
PipeFiles files_of_pipe(engine::Engine& engine, ObjectId pipe);
/// Without a `file`, the pipe forgets the address.
void record_pipe_file(Statement& statement, ObjectId pipe, const std::string& address,
                      const std::optional<PipeFile>& file);

/// Returns the records that remove the history of tables and pipes that are gone for good.
std::vector<engine::Record> orphaned_loads(engine::Engine& engine, const std::function<bool(ObjectId)>& is_known);

}  // namespace firn::storage
