#pragma once

#include "catalog/object.h"

namespace firn::catalog {

/// What a stream has besides what every Relation has.
struct Stream {
  ObjectId source{};
  /// The source if it is a table, or else the tables under it.
  std::vector<ObjectId> base_tables;
  /// For a stream on a view, a fingerprint of the views and functions under it.
  std::string definitions;
  bool append_only = false;
  bool show_initial_rows = false;
  /// The offset until the stream is first consumed. From then on storage/ has it.
  Instant start;

  FIRN_STORED_MEMBERS(source, base_tables, definitions, append_only, show_initial_rows, start)
};

}  // namespace firn::catalog
