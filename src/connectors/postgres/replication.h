// The messages of PostgreSQL's replication protocol, and of version 1 of its `pgoutput` plugin.
#pragma once

#include <variant>

#include "connectors/postgres/connection.h"

namespace firn::connectors::postgres {

/// One column of a row in a message. Its text lasts as long as the message.
struct Cell {
  /// This is empty for NULL, and for a large value that an update left as it was.
  std::optional<std::string_view> text;
  bool is_unchanged = false;
};

using Tuple = std::vector<Cell>;

/// Says that every transaction which committed before `lsn` has been sent.
struct Keepalive {
  std::uint64_t lsn = 0;
  bool wants_reply = false;
};

struct Begin {
  /// When the transaction committed, by the server's clock.
  Instant committed;
};

struct Commit {
  /// The place just past the transaction.
  std::uint64_t lsn = 0;
};

/// Gives the columns of the rows that follow. It comes before a table's first change, and again after any DDL.
struct Layout {
  std::uint32_t table = 0;
  std::vector<std::string> columns;
  /// The columns of the replica identity, which with REPLICA IDENTITY FULL are all of them and need not be unique.
  std::vector<std::size_t> key;
  bool is_full = false;
};

/// An insert has only `row` and a delete only `old`. An update lacks `old` if its key is the same.
struct Change {
  bool is_insert = false;
  std::uint32_t table = 0;
  Tuple old, row;
};

struct Truncate {
  std::vector<std::uint32_t> tables;
};

/// The other kinds of message say nothing that a source needs, and are empty here.
using Message = std::variant<std::monostate, Keepalive, Begin, Commit, Layout, Change, Truncate>;

Message parse_message(std::string_view bytes);

/// Returns the message that lets the server free its log up to `lsn`, and asks it for a Keepalive.
std::string status_message(std::uint64_t lsn);

}  // namespace firn::connectors::postgres
