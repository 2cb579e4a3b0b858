// What PostgreSQL's catalogs say of a source's tables. Logical replication reports rows and not DDL, so a source reads
// the catalogs to learn of the rest.
#pragma once

#include "connectors/job.h"
#include "connectors/postgres/printer.h"

namespace firn::connectors::postgres {

struct Inspection {
  catalog::UpstreamTable table;
  std::string bare_schema, bare_name;
  /// The numbers of the primary key's columns.
  std::vector<int> key;
  /// Whether a partition has rows that predate a column with a default.
  bool has_initial_values = false;
  /// Whether the table has been rewritten since the snapshot in which it was inspected.
  bool is_rewritten = false;
};

std::string publication_of(const catalog::Source& source);

/// Returns the place up to which the server's log is on disk. Throws Stopped if the server cannot replicate logically.
std::uint64_t check_server(Connection& connection);

/// Describes the tables of these names. Throws Stopped if one does not exist, or its changes cannot be replicated.
std::vector<Inspection> inspect(Connection& connection, const Names& tables, const std::string& publication);

/// What a source must do about the difference between two inspections, from the least to the most.
enum class Evolution : std::uint8_t {
  None,
  /// No value has changed, and the new description is to be kept.
  Harmless,
  /// Columns were added, and their values in the earlier rows are known.
  AddsColumns,
  /// Values may have changed without being reported, so the tables are to be copied again.
  NeedsCopy,
};

/// Compares the table as it is with what the source knows. Throws Stopped if a column has gone or has another type.
Evolution evolution_of(const Job& job, Connection& connection, const catalog::UpstreamTable& known,
                       const Inspection& now);

}  // namespace firn::connectors::postgres
