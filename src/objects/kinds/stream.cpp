#include <fmt/core.h>

#include "base/error.h"
#include "base/join.h"
#include "bind/query.h"
#include "execution/environment.h"
#include "execution/options.h"
#include "objects/schema_objects.h"

namespace firn::session {
namespace {

using catalog::Relation;
using catalog::RelationKind;

const Relation& source_of(const Run& run, const bind::Names& names, const sql::Origin& origin) {
  const Relation& source = relation_of_kind(names, origin.name, origin.kind);
  if (source.kind != RelationKind::DynamicTable) return source;
  if (origin.kind == sql::ObjectKind::Table) {
    throw compilation_error(errc::kWrongKind, "Object found is of type 'DYNAMIC_TABLE', not specified type 'TABLE'.",
                            origin.name.location);
  }
  if (run.strict() && source.dynamic.mode == catalog::RefreshMode::Full) {
    throw compilation_error(errc::kUnsupported,
                            "Change tracking is not supported on dynamic tables with 'FULL' REFRESH_MODE.");
  }
  return source;
}

void track(const bind::Names& names, catalog::Catalog& catalog, ObjectId id) {
  const auto* relation = catalog.get<Relation>(id);
  if (relation == nullptr || relation->change_tracking) return;
  names.access().require_indirectly(*relation, catalog::kOwnership);
  Relation tracked = *relation;
  tracked.change_tracking = true;
  catalog.put(std::move(tracked));
}

/// The tables that a stream reads, less those under a secure view or function.
std::vector<ObjectId> open_base_tables(const catalog::Catalog& catalog, const Relation& stream) {
  const auto* source = catalog.get<Relation>(stream.stream.source);
  std::vector<ObjectId> tables = stream.stream.base_tables;
  if (source == nullptr ? tables == std::vector{stream.stream.source} : source->kind != RelationKind::View)
    return tables;
  if (source == nullptr || source->secure) return {};
  try {
    const std::vector<bind::Dependency> inputs = bind::bind_definition(catalog, *source).dependencies;
    std::erase_if(tables, [&](ObjectId table) {
      const auto input = std::ranges::find(inputs, table, &bind::Dependency::id);
      return input == inputs.end() || !input->secure_object.empty();
    });
    return tables;
  } catch (const Error&) {
    return {};  // The view no longer binds, so what is secure in it is unknown.
  }
}

const char* source_type(const Relation& source) {
  if (source.kind == RelationKind::View) return "View";
  return source.kind == RelationKind::Table ? "Table" : "Dynamic Table";
}

}  // namespace

Result create_stream(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  Relation stream = new_relation(run, *before, create);
  if (name_holder(*before, stream, create) != nullptr && create.if_not_exists) return already_exists(stream.name);
  const sql::Origin& origin = create.stream_source.value();
  storage::Transaction(run.store()).run_and_commit(run.watch, [&](storage::Statement& statement) {
    const bind::Names names = run.state.names(statement.catalog(), "CREATE STREAM");
    const Relation& source = source_of(run, names, origin);
    SessionEnvironment environment(run.state, statement);
    const plan::PlanRef rows = bind::bind_origin(names, environment, source, std::nullopt);
    catalog::StreamSettings& settings = stream.stream;
    settings.source = source.id;
    settings.base_tables = tables_with_changes(rows);
    settings.definitions = definitions_under(statement.catalog(), source);
    const bind::Moment start{origin.at ? bind::bind_instant(names, environment, *origin.at) : statement.now(),
                             origin.at && origin.at->kind == sql::TimePoint::Kind::Stream};
    // Fails now, and not at the first read, if there is no history from then or no rule for the view.
    environment.past("", {}).changes(rows, start, start, settings.append_only);
    settings.start = std::min(start.time, statement.transaction().start());
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      put_new(run, catalog, stream, create);
      const bind::Names latest = run.state.names(catalog, "CREATE STREAM");
      track(latest, catalog, stream.stream.source);
      for (const ObjectId table : stream.stream.base_tables) track(latest, catalog, table);
    });
  });
  return created(create.kind, stream.name);
}

bind::Table list_streams(const Run& run, const bind::Names& names, ObjectId within) {
  const catalog::Catalog& catalog = names.catalog();
  const auto name_of = [&](ObjectId id) {
    const auto* table = catalog.get<Relation>(id);
    return table != nullptr && names.sees(*table) ? catalog.qualified_name(*table) : "No privilege or table dropped";
  };
  Listing rows(
      "created_on:time name database_name schema_name owner comment table_name source_type base_tables type stale mode "
      "stale_after:time invalid_reason owner_role_type");
  for (const Relation* stream : objects_within<Relation>(names, within)) {
    if (stream->kind != RelationKind::Stream) continue;
    const StreamState state = state_of_stream(run.store(), catalog, *stream);
    const auto* source = catalog.get<Relation>(stream->stream.source);
    std::vector<ObjectId> tables = stream->stream.base_tables;
    if (source == nullptr || !source->secure || !names.access().owns(*source))
      tables = open_base_tables(catalog, *stream);
    // The true time depends on when a hidden row first changed, so the earliest that it could be is given.
    const Instant stale_after = tables == stream->stream.base_tables ? state.stale_after : state.fresh_until;
    rows.add(object_cells(catalog, *stream),
             {{"table_name", name_of(stream->stream.source)},
              {"source_type", source != nullptr ? source_type(*source) : "Table"},
              {"base_tables", join_text(tables, ", ", name_of)},
              {"type", "DELTA"},
              {"stale", state.stale_because.empty() ? "false" : "true"},
              {"mode", stream->stream.append_only ? "APPEND_ONLY" : "DEFAULT"},
              {"stale_after", stale_after},
              {"invalid_reason", state.stale_because.empty() ? "N/A" : state.stale_because}});
  }
  return rows.take();
}

}  // namespace firn::session
