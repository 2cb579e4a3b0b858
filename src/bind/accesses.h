#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "bind/scope.h"
#include "catalog/catalog.h"

// Collects the tables, views and columns that a statement reads and writes, for ACCESS_HISTORY.
namespace firn::bind {

struct AccessedColumn {
  FieldId id{};
  std::string name;
  /// Whether the statement's own text reads it, and not only a view's.
  bool direct = false;

  FIRN_STORED_MEMBERS(id, name, direct)
};

struct AccessedObject {
  ObjectId id{};
  catalog::RelationKind kind{};
  std::string name;  ///< The qualified name that it had then.
  bool direct = false;
  std::vector<AccessedColumn> columns;

  FIRN_STORED_MEMBERS(id, kind, name, direct, columns)
};

struct Accesses {
  std::vector<AccessedObject> read, written;
  /// For a statement in a procedure or block, these are the ids of the statement that ran it and of the outermost one.
  std::string parent_id, root_id;

  FIRN_STORED_MEMBERS(read, written, parent_id, root_id)
};

/// Collects the accesses of one statement, which is whatever its thread binds while the recorder is the innermost.
class AccessRecorder {
 public:
  explicit AccessRecorder(std::string query_id);
  ~AccessRecorder();
  AccessRecorder(const AccessRecorder&) = delete;
  AccessRecorder& operator=(const AccessRecorder&) = delete;

  /// Returns null if the thread runs no recorded statement.
  static AccessRecorder* current();

  /// `columns` are the relation's as the statement sees them. Each counts once it is passed to `use`.
  void read(const catalog::Catalog& catalog, const catalog::Relation& relation, const NamedColumns& columns,
            bool direct);
  void use(plan::ColumnId column);
  /// `fields` are positions among the table's fields.
  void write(const catalog::Catalog& catalog, const catalog::Relation& table, std::span<const std::size_t> fields = {});

  /// Returns nothing if the statement has touched no table or view.
  std::optional<Accesses> take();

 private:
  struct Readable {
    std::size_t object;
    AccessedColumn column;
  };

  std::string query_id_;
  AccessRecorder* outer_;
  Accesses accesses_;
  std::multimap<plan::ColumnId, Readable> unused_;
};

}  // namespace firn::bind
