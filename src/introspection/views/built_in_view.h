#pragma once

#include <span>

#include "execution/listing.h"
#include "execution/session_state.h"
#include "introspection/logs/usage_logs.h"
#include "objects/listings/show.h"

// What the views of INFORMATION_SCHEMA and ACCOUNT_USAGE have in common.
namespace firn::introspection {

/// Whether ACCOUNT_USAGE has rows for the object.
inline bool is_listed(const catalog::Object& object) { return !object.is_temporary() && !object.is_hidden(); }

/// What a built-in view lists, and who is reading it.
struct Subject {
  const execution::SessionState& state;
  storage::Statement& statement;
  UsageLogs& logs;
  const bind::Names& names;
  /// This is null in ACCOUNT_USAGE.
  const catalog::Database* database = nullptr;

  [[nodiscard]] storage::Store& store() const { return state.services.store; }
  [[nodiscard]] const catalog::Catalog& catalog() const { return names.catalog(); }

  /// Returns the account's permanent objects of a kind, whoever may see them, with those that UNDROP can restore.
  template <class Kind>
  [[nodiscard]] std::vector<const Kind*> in_account() const {
    std::vector<const Kind*> found;
    for (const auto* objects : {&catalog().objects(), &catalog().dropped()}) {
      for (const auto& [id, any] : *objects) {
        const auto* object = std::get_if<Kind>(any.get());
        if (object != nullptr && is_listed(*object)) found.push_back(object);
      }
    }
    return found;
  }

  /// Returns the objects of a kind that the reader sees in the database's schemas, or without a database `in_account`.
  template <class Kind>
  [[nodiscard]] std::vector<const Kind*> all() const {
    return database != nullptr ? objects::objects_within<Kind>(names, database->id) : in_account<Kind>();
  }

  /// Returns the tables, dynamic tables and views among `all`.
  [[nodiscard]] std::vector<const catalog::Relation*> relations() const;
};

struct BuiltInView {
  std::string_view name;
  /// What `*` stands for in `columns`, and in the cells of the rows.
  std::string_view noun;
  /// These are in the notation of execution::Listing, where `:seconds` has nine decimals.
  std::string columns;
  /// This is null for a view of something that Firn never has or does.
  void (*fill)(const Subject&, execution::Listing&) = nullptr;
  /// In ACCOUNT_USAGE, the roles of the SNOWFLAKE database that may read the view, with spaces between.
  std::string_view readers;

  /// Without a subject, the table has no rows.
  [[nodiscard]] bind::Table table(const Subject* subject) const;
};

/// Returns the view of a built-in schema that has this name. Throws if there is none.
const BuiltInView& view_named(std::span<const BuiltInView> views, std::string_view schema, const sql::Name& name);

/// The schema and database that hold an object, dropped or not. Each is null if there is none.
struct Containers {
  Containers(const catalog::Catalog& catalog, const catalog::Object& object);

  const catalog::Schema* schema;
  const catalog::Database* database;
};

/// These two return a container's name or id, or nothing for a null one.
std::optional<std::string> name_if_any(const catalog::Object* object);
std::optional<std::int64_t> id_if_any(const catalog::Object* object);

/// Returns the cells for an object's own id, name, owner, times and comment.
execution::Cells common_cells(const catalog::Object& object);
/// Returns those, and the cells that say where the object is.
execution::Cells placed_cells(const catalog::Catalog& catalog, const catalog::Object& object);
/// Makes a cell from a value that Cell has no constructor for.
execution::Cell value_cell(std::string_view column, Value value);

/// Returns the grants on an object, with its ownership and without its future grants.
std::vector<catalog::Grant> grants_on(const catalog::Object& object);

}  // namespace firn::introspection
