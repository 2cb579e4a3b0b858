// The catalog's entries for sources and sinks, which together are called connectors.
#pragma once

#include <map>

#include "catalog/object.h"
#include "sql/external_system.h"
#include "types/type.h"

namespace firn::catalog {

/// An object that a connector uses. Its name is kept beside its id, so that CREATE OR REPLACE does not lose it.
struct Reference {
  ObjectId id{}, schema{};
  std::string name;

  bool operator==(const Reference&) const = default;

  static Reference to(const Object& object) { return {object.id, object.parent, object.name}; }

  FIRN_STORED_MEMBERS(id, schema, name)
};

/// Another system, and how to log in to it.
struct Endpoint {
  sql::ExternalSystem system{};
  /// HOST, BROKERS, TOPIC and so on, by name. A list is a JSON array.
  std::map<std::string, std::string> options;
  /// The secret with the user's name and password, if there is one.
  std::optional<Reference> secret;

  [[nodiscard]] std::string option(const std::string& name, std::string_view otherwise = "") const {
    const auto found = options.find(name);
    return found == options.end() ? std::string(otherwise) : found->second;
  }

  FIRN_STORED_MEMBERS(system, options, secret)
};

struct Connector : Object {
  Endpoint endpoint;
  /// A random name, under which the other system keeps the connector's state, such as a replication slot.
  std::string token;
  bool suspended = false;
};

/// A column in PostgreSQL. For a domain or an array, `type` and `modifier` are those of the values inside.
struct UpstreamColumn {
  std::string name;
  int number = 0;
  std::uint32_t type = 0;
  int modifier = -1;
  bool is_array = false;
  /// The labels of an enum, oldest first.
  std::string labels;
  /// The transaction that last changed the column's definition.
  std::string version;
  /// The column's value, as text, in the rows that were written before it was added.
  std::optional<std::string> initial;

  bool operator==(const UpstreamColumn&) const = default;

  FIRN_STORED_MEMBERS(name, number, type, modifier, is_array, labels, version, initial)
};

/// A table in PostgreSQL, in enough detail to notice the changes to it that logical replication does not report.
struct UpstreamTable {
  std::uint32_t id = 0;
  /// The qualified name, as PostgreSQL quotes it.
  std::string name;
  bool is_partitioned = false;
  /// The file of the table or of each partition, by id. Whatever rewrites the rows gives it a new one.
  std::map<std::string, std::uint32_t> files;
  /// A text that changes with the table's publication. It is empty unless that has every change to the table.
  std::string publication;
  std::vector<UpstreamColumn> columns;
  /// The highest number of any column, including the generated and dropped ones that `columns` leaves out.
  int last_column = 0;

  bool operator==(const UpstreamTable&) const = default;

  FIRN_STORED_MEMBERS(id, name, is_partitioned, files, publication, columns, last_column)
};

/// One of the tables that a source fills.
struct SourceTable {
  ObjectId id{};
  /// For PostgreSQL, the table has a field for each upstream column, in order.
  std::vector<FieldId> fields;
  UpstreamTable upstream;

  FIRN_STORED_MEMBERS(id, fields, upstream)
};

struct Source : Connector {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Source;

  std::vector<SourceTable> tables;

  FIRN_STORED_OBJECT("source", endpoint, token, suspended, tables)
};

struct Sink : Connector {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Sink;

  Reference table;

  FIRN_STORED_OBJECT("sink", endpoint, token, suspended, table)
};

}  // namespace firn::catalog
