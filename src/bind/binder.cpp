#include "bind/binder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "bind/accesses.h"
#include "bind/subquery_limits.h"
#include "catalog/role_keys.h"
#include "plan/traverse.h"
#include "types/json.h"

namespace firn::bind {
namespace {

plan::PlanRef without_commit_times(const plan::PlanRef& rows, const plan::ColumnSet& unread) {
  return plan::Rewriter([&](const plan::PlanRef& node) {
    const auto* scan = node->as<plan::Scan>();
    for (std::size_t i = 0; scan != nullptr && i < scan->fields.size(); ++i) {
      if (unread.contains(node->columns[i].id))
        return plan::scan_knowing(node, {{scan->fields[i], plan::null_of(node->columns[i].type)}});
    }
    return node;
  })(rows);
}

/// Takes a JSON array of database roles' keys, and returns one with the names of those that count in this place: the
/// roles of the database that a policy protects, or else of the one in use.
std::string local_database_roles(const Place& place, std::string_view keys) {
  const catalog::Catalog& catalog = place.names.catalog();
  const catalog::Relation* table = place.policies.empty() ? nullptr : place.policies.back().relation;
  const catalog::Database* database =
      table != nullptr ? &catalog.database_of(*table) : catalog.find_database(place.names.path().database);
  std::vector<std::string> names;
  for (const std::string_view key : json::elements(keys)) {
    const catalog::DatabaseRole* role = find_database_role(catalog, json::unquote(key));
    if (role != nullptr && database != nullptr && role->parent == database->id)
      names.push_back(json::string(role->name));
  }
  return json::array(names);
}

}  // namespace

plan::ExprRef Binder::clock(Location location) {
  if (!place_.in_filter) note(Construct::Kind::ClockInSelectList, std::string(place_.function), location);
  return environment_.clock();
}

Value Binder::context_value(std::string_view function, Location location) {
  // In a view or dynamic table these mean its own owner, database and schema.
  const SearchPath& path = place_.names.path();
  if (!place_.policies.empty()) {
    if (function == "INVOKER_ROLE") return place_.policies.back().invoker;
    // As in Snowflake, a refresh reads as a user who is nobody.
    if (function == "CURRENT_USER" && !environment_.has_session()) return std::string("SYSTEM");
  }
  if (function == "INVOKER_ROLE" && !path.roles.empty()) return path.roles.back();
  if (function == "IS_GRANTED_TO_INVOKER_ROLE") {
    const Value invoker = context_value("INVOKER_ROLE", location);
    return granted_roles(place_.names.catalog(), {std::get<std::string>(invoker)});
  }
  if (function == "IS_DATABASE_ROLE_IN_SESSION")
    return local_database_roles(place_, std::get<std::string>(environment_.context_value(function, location)));
  if (function == "CURRENT_SCHEMAS") {
    const auto quoted = [](const sql::Name& schema) { return json::string(display(schema)); };
    return '[' + join_text(place_.names.searched_schemas(), ", ", quoted) + ']';
  }
  if (function != "CURRENT_DATABASE" && function != "CURRENT_SCHEMA") {
    return environment_.context_value(function, location);
  }
  const std::string& name = function == "CURRENT_DATABASE" ? path.database : path.schema;
  return name.empty() ? Value{} : Value{name};
}

Value Binder::session_value(std::string_view function, const Row& args, Location location) {
  // These act with the reader's rights, which the author of a body must not borrow.
  if ((place_.is_in_body() || place_.only_checking) &&
      (function.starts_with("SYSTEM$ABORT_") || function.starts_with("SYSTEM$CANCEL_")))
    throw compilation_error(errc::kUnsupported,
                            fmt::format("{} cannot be used in a view, a function or a policy.", function), location);
  if (!function.starts_with("SYSTEM$GET_TAG_ON_CURRENT_")) return environment_.session_value(function, args, location);
  return tag_in_policy(*this, std::get<std::string>(args.at(0)), function.ends_with("COLUMN"), location);
}

void Binder::note(Construct::Kind kind, std::string name, Location location) {
  // Snowflake refreshes incrementally through a policy, whatever its body uses.
  if (!place_.policies.empty() && kind != Construct::Kind::VolatileFunction) return;
  constructs_.push_back(
      {kind, std::move(name), location, place_.views.empty() ? "" : place_.views.back()->name, place_.secure_object});
}

void Binder::note(const Fragility& fragility) {
  if (place_.views.empty() && place_.secure_object.empty()) fragilities_.push_back(fragility);
}

void Binder::depend_on(const catalog::Relation& relation) {
  const auto known = std::ranges::find_if(dependencies_, [&](const Dependency& dependency) {
    return dependency.id == relation.id && dependency.behind_boundary == place_.behind_boundary;
  });
  if (known == dependencies_.end()) {
    dependencies_.push_back({relation.id, place_.views.empty(), place_.behind_boundary, place_.secure_object});
    return;
  }
  if (place_.views.empty()) known->direct = true;
  if (place_.secure_object.empty()) known->secure_object.clear();
}

void Binder::require_select_to_use(const catalog::Relation& table, const plan::Columns& columns) {
  if (reader_.allows(table, "SELECT")) return;
  for (const plan::Column& column : columns) guarded_columns_[column.id] = &table;
}

AccessRecorder* Binder::access_recorder() const {
  return environment_.has_session() && !place_.only_checking ? AccessRecorder::current() : nullptr;
}

plan::ExprRef Binder::use(plan::ExprRef column, Location location) {
  const auto* source = column->as<plan::ColumnRef>();
  if (source == nullptr) return column;
  if (const auto guarded = guarded_columns_.find(source->id); guarded != guarded_columns_.end())
    reader_.require(*guarded->second, "SELECT");
  if (AccessRecorder* recorder = access_recorder()) recorder->use(source->id);
  unread_commit_times_.erase(source->id);
  if (unread_sequences_.erase(source->id) > 0) note(Construct::Kind::FlattenSequence, "SEQ", location);
  return column;
}

plan::PlanRef Binder::finish(const plan::PlanRef& bound) const {
  if (environment_.is_strict() && !place_.only_checking) {
    if (const std::optional<Error> refusal = unsupported_subquery(bound)) throw Error(*refusal);
  }
  plan::PlanRef plan = secure_objects_.empty() ? bound : plan::filter_below_barriers(bound);
  if (!unread_commit_times_.empty()) plan = without_commit_times(plan, unread_commit_times_);
  if (unread_sequences_.empty()) return plan;
  plan::ColumnSet unread;
  for (const auto& [seq, result] : unread_sequences_) unread.insert(result);
  return plan::Rewriter([&](const plan::PlanRef& node) {
    const auto* window = node->as<plan::Window>();
    if (window == nullptr || !unread.contains(node->columns.back().id)) return node;
    return plan::extend(window->input, {{node->columns.back(), plan::null_of(node->columns.back().type)}});
  })(plan);
}

}  // namespace firn::bind
