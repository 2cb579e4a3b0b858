#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/access.h"
#include "catalog/catalog.h"
#include "sql/expr.h"

namespace firn::bind {

inline constexpr const char* kInformationSchema = "INFORMATION_SCHEMA";
// This database and its schema are built in, and are not in the catalog.
inline constexpr const char* kSystemDatabase = "SNOWFLAKE";
inline constexpr const char* kAccountUsage = "ACCOUNT_USAGE";

/// What a name without its database or schema means. An empty name is none.
struct SearchPath {
  std::string database, schema;
  SessionId session{};
  /// The roles, in the form that catalog::Access takes.
  std::vector<std::string> roles;
  /// Where a query looks for a bare name, in order. A name without parts stands for `schema`, and that is the only
  /// place where a stored definition looks.
  std::vector<sql::Name> searched{sql::Name{}};
  /// Whether a temporary object counts only if one of `roles` itself owns it, as in the body of a permanent view or
  /// procedure. Inheriting its owner is not enough, or that owner could borrow the higher role.
  bool own_temporaries_only = false;
};

/// Returns the name of a database or warehouse. Throws if it has several parts.
const std::string& simple_name(const sql::Name& name);

/// Finds objects by name. `find_` gives null for a missing object; the others throw, and suggest a near miss.
/// An object on which the roles have no privilege is missing.
class Names {
 public:
  /// `action` is what cannot be performed without a current database: "SELECT", "CREATE TABLE".
  Names(const catalog::Catalog& catalog, SearchPath path, std::string action)
      : catalog_(&catalog), path_(std::move(path)), action_(std::move(action)), access_(catalog, path_.roles) {}
  /// Returns the names as the body of this view, table or function sees them: in its own schema, and with its owner's
  /// role.
  static Names inside(const catalog::Catalog& catalog, const catalog::Object& object, SessionId session = {});
  /// Does the same for a body that is reached from these names. The caller's temporary objects are visible only in
  /// bodies that the caller owns.
  [[nodiscard]] Names inside(const catalog::Object& object) const;

  [[nodiscard]] const catalog::Catalog& catalog() const { return *catalog_; }
  [[nodiscard]] const SearchPath& path() const { return path_; }

  [[nodiscard]] const catalog::Access& access() const { return access_; }
  /// Returns whether the object is neither hidden by privileges nor another session's temporary object.
  [[nodiscard]] bool sees(const catalog::Object& object) const {
    return (!object.is_temporary() || object.session == path_.session) && access_.sees(object);
  }
  /// Returns the visible objects of a kind, oldest first.
  template <class Kind>
  [[nodiscard]] std::vector<const Kind*> all() const {
    std::vector<const Kind*> objects = catalog_->all<Kind>();
    std::erase_if(objects, [&](const Kind* object) { return !sees(*object); });
    return objects;
  }

  /// A name without parts is the current database or schema.
  [[nodiscard]] const catalog::Database& database(const sql::Name& name) const;
  [[nodiscard]] const catalog::Schema& schema(const sql::Name& name) const;
  [[nodiscard]] const catalog::Warehouse& warehouse(const sql::Name& name) const;
  /// Everyone sees the roles and users.
  [[nodiscard]] const catalog::Role& role(const sql::Name& name) const;
  [[nodiscard]] const catalog::User& user(const sql::Name& name) const;
  /// Everyone who sees a database sees its roles.
  [[nodiscard]] const catalog::DatabaseRole& database_role(const sql::Name& name) const;
  /// Returns the key (catalog/role_keys.h) of an account role or a database role.
  [[nodiscard]] std::string role_key(sql::ObjectKind kind, const sql::Name& name) const;
  /// Returns the schemas of the search path that exist and can be seen, each once and with its database.
  [[nodiscard]] std::vector<sql::Name> searched_schemas() const;
  /// Returns the name of a relation that a query reads, qualified if the search path leads to another schema than the
  /// current.
  [[nodiscard]] sql::Name as_queried(const sql::Name& name) const;
  /// Finds a table, view or stream. `noun` is what the error calls a missing one.
  [[nodiscard]] const catalog::Relation& relation(const sql::Name& name, std::string_view noun = "Object",
                                                  std::vector<std::string> also_known = {}) const;
  /// Throws if the schema is missing.
  [[nodiscard]] const catalog::Relation* find_relation(const sql::Name& name) const;

  /// These two find an object of any other kind, in a schema or in the account. Both throw if its schema is missing.
  template <class Kind>
  [[nodiscard]] const Kind* find(const sql::Name& name) const {
    if (sql::level_of(Kind::kKind) == sql::ObjectLevel::Account) return find_under<Kind>({}, simple_name(name));
    return find_under<Kind>(schema_for(name).id, name.last());
  }
  template <class Kind>
  [[nodiscard]] const Kind& object(const sql::Name& name) const {
    if (const Kind* found = find<Kind>(name)) return *found;
    const auto others = all<Kind>();
    throw missing_object(Kind::kKind, name, {others.begin(), others.end()});
  }

  /// Returns null if there is no such function, and also if there is no such schema.
  [[nodiscard]] const catalog::Function* find_function(const sql::Name& name) const;
  /// Finds the function for a call, in which an unqualified name follows the search path.
  [[nodiscard]] const catalog::Function* find_called(const sql::Name& name) const;
  /// Returns whether a database's name, or without parts the current one, means the built-in SNOWFLAKE.
  [[nodiscard]] bool is_system_database(const sql::Name& name) const;
  [[nodiscard]] bool is_account_usage(const sql::Name& schema) const;
  /// Returns the schema that an object of this name is in.
  [[nodiscard]] const catalog::Schema& schema_for(const sql::Name& name) const;

 private:
  template <class Kind>
  [[nodiscard]] const Kind* if_seen(const Kind* object) const {
    return object != nullptr && access_.sees(*object) ? object : nullptr;
  }
  template <class Kind>
  [[nodiscard]] const Kind* find_under(ObjectId schema, const std::string& name) const {
    const Kind* found = catalog_->find<Kind>(schema, name, path_.session);
    const bool passed_over =
        found != nullptr && path_.own_temporaries_only && std::ranges::count(path_.roles, found->owner) == 0;
    return if_seen(passed_over ? catalog_->find<Kind>(schema, name) : found);
  }
  template <class Kind>
  [[nodiscard]] const Kind* find_in(const std::string& database, const std::string& schema,
                                    const std::string& name) const;
  [[nodiscard]] Error missing_object(sql::ObjectKind kind, const sql::Name& name,
                                     const std::vector<const catalog::Object*>& others) const;

  const catalog::Catalog* catalog_;
  SearchPath path_;
  std::string action_;
  catalog::Access access_;
};

/// Returns the name without its last part.
sql::Name container_of(const sql::Name& name);
/// Returns whether the name is qualified by INFORMATION_SCHEMA.
bool is_in_information_schema(const sql::Name& name);
/// Returns the name as a user would type it.
std::string display(const sql::Name& name);

}  // namespace firn::bind
