#include "bind/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/join.h"
#include "base/strings.h"
#include "bind/text_match.h"
#include "catalog/hidden_tables.h"
#include "catalog/role_keys.h"
#include "sql/error_table_name.h"
#include "sql/lexer.h"

namespace firn::bind {
namespace {

template <class Kind>
std::vector<std::string> names_in(const Names& names, ObjectId parent) {
  std::vector<std::string> found;
  for (const Kind* object : names.all<Kind>()) {
    if (object->parent == parent) found.push_back(object->name);
  }
  return found;
}

constexpr const char* kPublicSchema = "PUBLIC";

Error missing(ErrorCode code, std::string_view noun, const sql::Name& name, std::string_view advice) {
  std::optional<Location> place;
  if (name.location.line != 1 || name.location.position != 0) place = name.location;
  return compilation_error(
      code, fmt::format("{} '{}' does not exist or not authorized.{}", noun, display(name), advice), place);
}

Error no_current(ErrorCode code, std::string_view action, std::string_view kind) {
  return {code, fmt::format("Cannot perform {}. This session does not have a current {}. Call 'USE {}', or use a "
                            "qualified name.",
                            action, kind, ascii_upper(kind))};
}

/// Finds the error table of the pipe or source with this name.
const catalog::Relation& error_table(const Names& names, const sql::Name& host) {
  const catalog::Object* pipe = names.find<catalog::Pipe>(host);
  const catalog::Object* source = names.find<catalog::Source>(host);
  if (pipe != nullptr && source != nullptr) {
    throw compilation_error(errc::kInvalidValue,
                            fmt::format("'{}' is both a pipe and a source. Rename one of them.", display(host)),
                            host.location);
  }
  const catalog::Object* found = pipe != nullptr ? pipe : source;
  if (found == nullptr) throw missing(errc::kNoSuchObject, "Pipe or source", host, "");
  if (const catalog::Relation* table = hidden_table_of(names.catalog(), *found)) return *table;
  throw compilation_error(errc::kNoSuchObject, fmt::format("'{}' has no error table.", display(host)), host.location);
}

}  // namespace

Names Names::inside(const catalog::Catalog& catalog, const catalog::Object& object, SessionId session) {
  SearchPath path{.database = catalog.database_of(object).name,
                  .schema = catalog.schema_of(object).name,
                  .session = session,
                  .roles = {object.owner},
                  .own_temporaries_only = !object.is_temporary()};
  return {catalog, std::move(path), "SELECT"};
}

Names Names::inside(const catalog::Object& object) const {
  return inside(*catalog_, object, object.is_temporary() || access_.owns(object) ? path_.session : SessionId{});
}

const catalog::Database& Names::database(const sql::Name& name) const {
  if (name.parts.empty() && path_.database.empty()) throw no_current(errc::kNoCurrentDatabase, action_, "database");
  const std::string& wanted = name.parts.empty() ? path_.database : simple_name(name);
  if (const auto* found = if_seen(catalog_->find_database(wanted))) return *found;
  if (wanted == kSystemDatabase)
    throw sql::unsupported("the SNOWFLAKE database, other than to read ACCOUNT_USAGE and INFORMATION_SCHEMA",
                           name.location);
  throw missing(errc::kNoSuchObject, "Database", {{wanted}, name.location},
                did_you_mean(wanted, names_in<catalog::Database>(*this, {})));
}

const catalog::Schema& Names::schema(const sql::Name& name) const {
  if (name.parts.size() == 2 && is_system_database(container_of(name)) && name.last() != kAccountUsage &&
      name.last() != kInformationSchema)
    throw sql::unsupported("the schema " + display(name), name.location);
  const catalog::Database& parent = database(container_of(name));
  if (name.parts.empty() && path_.schema.empty()) throw no_current(errc::kNoCurrentSchema, action_, "schema");
  const std::string& wanted = name.parts.empty() ? path_.schema : name.last();
  if (const auto* found = if_seen(catalog_->find_schema(parent.id, wanted))) return *found;
  if (wanted == kInformationSchema)
    throw sql::unsupported("INFORMATION_SCHEMA, other than to read its views", name.location);
  throw missing(errc::kNoSuchObject, "Schema", {{parent.name, wanted}, name.location},
                did_you_mean(wanted, names_in<catalog::Schema>(*this, parent.id)));
}

const catalog::Warehouse& Names::warehouse(const sql::Name& name) const { return object<catalog::Warehouse>(name); }

const catalog::Role& Names::role(const sql::Name& name) const {
  if (const auto* found = catalog_->find<catalog::Role>({}, simple_name(name))) return *found;
  throw missing(errc::kNoSuchObject, "Role", name, did_you_mean(name.last(), names_in<catalog::Role>(*this, {})));
}

const catalog::DatabaseRole& Names::database_role(const sql::Name& name) const {
  const catalog::Database& parent = database(container_of(name));
  if (const auto* found = catalog_->find<catalog::DatabaseRole>(parent.id, name.last())) return *found;
  throw missing(errc::kNoSuchObject, "Database role", {{parent.name, name.last()}, name.location},
                did_you_mean(name.last(), names_in<catalog::DatabaseRole>(*this, parent.id)));
}

std::string Names::role_key(sql::ObjectKind kind, const sql::Name& name) const {
  return kind == sql::ObjectKind::DatabaseRole ? key_of(database_role(name)) : key_of(role(name));
}

const catalog::User& Names::user(const sql::Name& name) const {
  if (const auto* found = catalog_->find<catalog::User>({}, simple_name(name))) return *found;
  throw missing(errc::kNoSuchObject, "User", name, did_you_mean(name.last(), names_in<catalog::User>(*this, {})));
}

template <class Kind>
const Kind* Names::find_in(const std::string& database, const std::string& schema, const std::string& name) const {
  const auto* outer = catalog_->find_database(database);
  const auto* inner = outer == nullptr ? nullptr : catalog_->find_schema(outer->id, schema);
  return inner == nullptr ? nullptr : find_under<Kind>(inner->id, name);
}

std::vector<sql::Name> Names::searched_schemas() const {
  std::vector<sql::Name> found;
  for (const sql::Name& entry : path_.searched) {
    const std::vector<std::string> parts{entry.parts.size() > 1 ? entry.parts.front() : path_.database,
                                         entry.parts.empty() ? path_.schema : entry.last()};
    const auto* parent = if_seen(catalog_->find_database(parts.front()));
    if (parent == nullptr || if_seen(catalog_->find_schema(parent->id, parts.back())) == nullptr) continue;
    if (std::ranges::count(found, parts, &sql::Name::parts) == 0) found.push_back({parts});
  }
  return found;
}

sql::Name Names::as_queried(const sql::Name& name) const {
  if (name.parts.size() > 1) return name;
  const std::vector<sql::Name> schemas = searched_schemas();
  const auto holds_it = [&](const sql::Name& schema) {
    return find_in<catalog::Relation>(schema.parts.front(), schema.last(), name.last()) != nullptr;
  };
  const auto found = std::ranges::find_if(schemas, holds_it);
  const sql::Name current{{path_.database, path_.schema}};
  if (found == schemas.end() && holds_it(current)) {
    throw missing(errc::kNoSuchRelation, "Object", name, "\nThe current schema is not in SEARCH_PATH.");
  }
  if (found == schemas.end() || found->parts == current.parts) return name;
  return {{found->parts.front(), found->last(), name.last()}, name.location};
}

const catalog::Relation* Names::find_relation(const sql::Name& name) const {
  if (sql::names_error_table(name)) return &error_table(*this, container_of(name));
  return find_under<catalog::Relation>(schema_for(name).id, name.last());
}

const catalog::Relation& Names::relation(const sql::Name& name, std::string_view noun,
                                         std::vector<std::string> also_known) const {
  if (const auto* found = find_relation(name)) return *found;
  const ObjectId parent = schema(container_of(name)).id;
  std::string elsewhere;
  for (const auto* other : all<catalog::Relation>()) {
    if (other->parent == parent) also_known.push_back(other->name);
    if (other->name == name.last()) elsewhere = fmt::format("\nDid you mean '{}'?", catalog_->qualified_name(*other));
  }
  const std::string nearby = did_you_mean(name.last(), also_known);
  throw missing(errc::kNoSuchRelation, noun, name, nearby.empty() ? elsewhere : nearby);
}

const catalog::Function* Names::find_function(const sql::Name& name) const {
  const std::vector<std::string>& parts = name.parts;
  if (parts.size() > 3) return nullptr;
  return find_in<catalog::Function>(parts.size() == 3 ? parts.front() : path_.database,
                                    parts.size() > 1 ? parts[parts.size() - 2] : path_.schema, name.last());
}

const catalog::Function* Names::find_called(const sql::Name& name) const {
  if (name.parts.size() > 1) return find_function(name);
  for (const sql::Name& schema : searched_schemas()) {
    if (const auto* found = find_in<catalog::Function>(schema.parts.front(), schema.last(), name.last())) return found;
  }
  return nullptr;
}

bool Names::is_system_database(const sql::Name& name) const {
  return name.parts.size() <= 1 && (name.parts.empty() ? path_.database : name.last()) == kSystemDatabase &&
         catalog_->find_database(kSystemDatabase) == nullptr;
}

bool Names::is_account_usage(const sql::Name& schema) const {
  return (schema.parts.empty() ? path_.schema : schema.last()) == kAccountUsage &&
         is_system_database(container_of(schema));
}

const catalog::Schema& Names::schema_for(const sql::Name& name) const { return schema(container_of(name)); }

Error Names::missing_object(sql::ObjectKind kind, const sql::Name& name,
                            const std::vector<const catalog::Object*>& others) const {
  const catalog::Schema* home = sql::level_of(kind) == sql::ObjectLevel::Schema ? &schema_for(name) : nullptr;
  std::vector<std::string> known;
  for (const catalog::Object* other : others) {
    if (home == nullptr || other->parent == home->id) known.push_back(other->name);
  }
  sql::Name whole = name;
  if (home != nullptr) whole.parts = {catalog_->get<catalog::Database>(home->parent)->name, home->name, name.last()};
  return missing(errc::kNoSuchObject, sql::noun_of(kind), whole, did_you_mean(name.last(), known));
}

sql::Name container_of(const sql::Name& name) {
  sql::Name container = name;
  if (!container.parts.empty()) container.parts.pop_back();
  return container;
}

bool is_in_information_schema(const sql::Name& name) {
  return name.parts.size() > 1 && name.parts[name.parts.size() - 2] == kInformationSchema;
}

std::string display(const sql::Name& name) {
  if (sql::names_error_table(name)) return fmt::format("ERROR_TABLE({})", display(container_of(name)));
  return join_text(name.parts, ".", catalog::display_name);
}

const std::string& simple_name(const sql::Name& name) {
  if (name.parts.size() == 1) return name.last();
  throw compilation_error(errc::kInvalidIdentifier,
                          fmt::format("invalid identifier '{}': the name has too many parts", display(name)),
                          name.location);
}

}  // namespace firn::bind
