// The catalog's entries for sources and sinks.
#pragma once

#include <map>

#include "catalog/object.h"
#include "sql/external_system.h"

namespace firn::catalog {

/// Another system, and how to log in to it.
struct Endpoint {
  sql::ExternalSystem system{};
  /// HOST, BROKERS, TOPIC and so on, by name.
  std::map<std::string, std::string> options;
  /// The secret with the user's name and password, or zero. Its name is kept too, to follow CREATE OR REPLACE.
  ObjectId secret{}, secret_schema{};
  std::string secret_name;

  bool operator==(const Endpoint&) const = default;

  FIRN_STORED_MEMBERS(system, options, secret, secret_schema, secret_name)
};

/// What sources and sinks have in common.
struct Connector : Object {
  Endpoint endpoint;
  /// A random name, under which the other system keeps the connector's state, such as a replication slot.
  std::string token;
  bool suspended = false;
  /// How often ALTER has changed or resumed the connector. A running one starts again when this changes.
  int revision = 0;
};

/// A column of an upstream table, and the field that has its values.
struct UpstreamColumn {
  std::string name;
  FieldId field{};
  /// PostgreSQL's number of the column, and the id and modifier of its type.
  int number = 0;
  std::uint32_t type = 0;
  int modifier = -1;

  bool operator==(const UpstreamColumn&) const = default;

  FIRN_STORED_MEMBERS(name, field, number, type, modifier)
};

/// One of the tables that a source fills. For Kafka, only `table` is set.
struct SourceTable {
  ObjectId table{};
  std::string schema, name;
  /// PostgreSQL's id of the upstream table.
  std::uint32_t upstream = 0;
  std::vector<UpstreamColumn> columns;

  FIRN_STORED_MEMBERS(table, schema, name, upstream, columns)
};

struct Source : Connector {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Source;

  std::vector<SourceTable> tables;

  FIRN_STORED_OBJECT("source", endpoint, token, suspended, revision, tables)
};

struct Sink : Connector {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Sink;

  ObjectId table{};
  std::vector<std::string> key;
  /// How often ALTER SINK ... REFRESH has asked for all rows to be written again.
  int rewrites = 0;

  FIRN_STORED_OBJECT("sink", endpoint, token, suspended, revision, table, key, rewrites)
};

}  // namespace firn::catalog
