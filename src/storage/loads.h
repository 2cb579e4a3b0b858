// Load history: the files that COPY has loaded into each table. It is committed with their rows.
#pragma once

#include <functional>
#include <optional>
#include <string>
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
};

/// Returns the table's loads, oldest first, including those of the statement's own transaction.
std::vector<Load> loads_of(Statement& statement, ObjectId table);
void record_load(Statement& statement, ObjectId table, const Load& load);
void forget_loads(Statement& statement, ObjectId table);
/// Returns the records that remove the history of tables that are gone for good.
std::vector<engine::Record> orphaned_loads(engine::Engine& engine, const std::function<bool(ObjectId)>& is_known);

}  // namespace firn::storage
