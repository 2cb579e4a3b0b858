// Streams as objects. execution/past.h reads them.
#include <fmt/core.h>

#include "base/error.h"
#include "base/join.h"
#include "bind/query.h"
#include "execution/environment.h"
#include "execution/lookup.h"
#include "execution/options.h"
#include "execution/stream_state.h"
#include "ingest/directory_table.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "objects/relations.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Relation;

using catalog::RelationKind;

const Relation& source_of(const StatementContext& ctx, const bind::Names& names, const sql::Origin& origin) {
  const Relation& source = relation_of_kind(names, origin.name, origin.kind);
  if (source.kind() != RelationKind::DynamicTable) return source;
  if (origin.kind == sql::ObjectKind::Table) {
    throw compilation_error(errc::kWrongKind, "Object found is of type 'DYNAMIC_TABLE', not specified type 'TABLE'.",
                            origin.name.location);
  }
  if (ctx.strict() && source.dynamic().mode == catalog::RefreshMode::Full) {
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

/// Returns the tables that a stream reads, except those under a secure view or function.
std::vector<ObjectId> open_base_tables(const catalog::Catalog& catalog, const Relation& stream) {
  const auto* source = catalog.get<Relation>(stream.stream().source);
  std::vector<ObjectId> tables = stream.stream().base_tables;
  if (source == nullptr ? tables == std::vector{stream.stream().source} : source->kind() != RelationKind::View)
    return tables;
  if (source == nullptr || source->is_secure()) return {};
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

/// Returns the object that CREATE STREAM named: the source itself, or the stage whose directory table that is.
const catalog::AnyObject& named_source(const catalog::Catalog& catalog, const Relation& source) {
  return *catalog.objects().at(source.is_hidden() ? source.host : source.id);
}

/// Returns the id of the directory table that a new stream on a stage reads.
ObjectId directory_to_stream(const StatementContext& ctx, const bind::Names& names, const Relation& stream,
                             const sql::Origin& origin) {
  const auto& stage = names.object<catalog::Stage>(origin.name);
  names.access().require(stage, stage.url.empty() ? "READ" : catalog::kUsage);
  if (stream.stream().append_only)
    throw compilation_error(errc::kInvalidCombination, "A stream on a stage cannot be APPEND_ONLY.");
  return ingest::open_directory_table(ctx, stage);
}

const char* source_type(const Relation& source) {
  if (source.is_hidden()) return "Stage";
  if (source.kind() == RelationKind::View) return "View";
  return source.kind() == RelationKind::Table ? "Table" : "Dynamic Table";
}

void apply_new_stream_option(Relation& stream, const sql::Option& option) {
  if (option.name == "APPEND_ONLY") {
    stream.stream().append_only = flag_of(option, false);
  } else if (option.name == "SHOW_INITIAL_ROWS") {
    stream.stream().show_initial_rows = flag_of(option, false);
  } else {
    apply_relation_option(stream, option);
  }
}

Result create_stream(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  Relation stream = new_relation(ctx, *before, create, catalog::Stream{}, apply_new_stream_option);
  if (name_holder(*before, stream, create) != nullptr && create.if_not_exists) return already_exists(stream.name);
  const sql::Origin& origin = std::get<sql::StreamDefinition>(create.definition).source;
  const ObjectId directory = origin.kind == sql::ObjectKind::Stage
                                 ? directory_to_stream(ctx, ctx.state.names(*before, "CREATE STREAM"), stream, origin)
                                 : ObjectId{};
  storage::Transaction(ctx.store()).run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    const bind::Names names = ctx.state.names(statement.catalog(), "CREATE STREAM");
    const auto* files = statement.catalog().get<Relation>(directory);
    const Relation& source = files != nullptr ? *files : source_of(ctx, names, origin);
    StatementEnvironment environment(ctx.state, statement);
    const plan::PlanRef rows = bind::bind_origin(names, environment, source, std::nullopt);
    catalog::Stream& settings = stream.stream();
    settings.source = source.id;
    settings.base_tables = tables_with_changes(rows);
    settings.definitions = definitions_under(statement.catalog(), source);
    const bind::Moment start{origin.at ? bind::bind_instant(names, environment, *origin.at) : statement.now(),
                             origin.at && origin.at->kind == sql::TimePoint::Kind::Stream};
    // Deriving the changes fails now, and not at the first read, if history has expired or the view has no change rule.
    environment.past("", {}).changes(rows, start, start, settings.append_only);
    settings.start = std::min(start.time, statement.transaction().start());
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      put_new(ctx, catalog, stream, create);
      const bind::Names latest = ctx.state.names(catalog, "CREATE STREAM");
      track(latest, catalog, stream.stream().source);
      for (const ObjectId table : stream.stream().base_tables) track(latest, catalog, table);
    });
  });
  return created(create.kind, stream.name);
}

bind::Table list_streams(const StatementContext& ctx, const bind::Names& names, ObjectId within) {
  const catalog::Catalog& catalog = names.catalog();
  const auto name_of = [&](ObjectId id) {
    const auto* table = catalog.get<Relation>(id);
    return table != nullptr && names.sees(base_of(named_source(catalog, *table))) ? catalog.qualified_name(*table)
                                                                                  : "No privilege or table dropped";
  };
  Listing rows(
      "created_on:time name database_name schema_name owner comment table_name source_type base_tables type stale mode "
      "stale_after:time invalid_reason owner_role_type");
  for (const Relation* stream : objects_within<Relation>(names, within)) {
    if (stream->kind() != RelationKind::Stream) continue;
    const StreamState state = state_of_stream(ctx.store(), catalog, *stream);
    const auto* source = catalog.get<Relation>(stream->stream().source);
    std::vector<ObjectId> tables = stream->stream().base_tables;
    if (source == nullptr || !source->is_secure() || !names.access().owns(*source))
      tables = open_base_tables(catalog, *stream);
    // The true time depends on when a hidden row first changed, so the earliest that it could be is given.
    const Instant stale_after = tables == stream->stream().base_tables ? state.stale_after : state.fresh_until;
    rows.add(object_cells(catalog, *stream),
             {{"table_name", name_of(stream->stream().source)},
              {"source_type", source != nullptr ? source_type(*source) : "Table"},
              {"base_tables", join_text(tables, ", ", name_of)},
              {"type", "DELTA"},
              {"stale", state.stale_because.empty() ? "false" : "true"},
              {"mode", stream->stream().append_only ? "APPEND_ONLY" : "DEFAULT"},
              {"stale_after", stale_after},
              {"invalid_reason", state.stale_because.empty() ? "N/A" : state.stale_because}});
  }
  return rows.take();
}

Result alter_stream(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_relation(ctx, alter, apply_relation_option);
}

void clone_stream(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& stream = std::get<Relation>(copy);
  const auto& original = std::get<Relation>(source);
  clone.apply_options(stream, original, apply_relation_option);
  catalog::Stream& settings = stream.stream();
  const StreamState state = state_of_stream(clone.ctx().store(), clone.statement().catalog(), original);
  const bool on_copy = clone.copies().contains(settings.source);
  settings.source = clone.copy_of(settings.source);
  for (ObjectId& table : settings.base_tables) table = clone.copy_of(table);
  std::ranges::sort(settings.base_tables);
  settings.show_initial_rows = settings.show_initial_rows && !state.consumed && !on_copy;
  // A copied table has no history, so a stream on it starts with the commit.
  settings.start = state.offset;
  if (on_copy) clone.statement().move_offset(stream, std::nullopt);
}

bind::Table show_streams(const ShowRequest& request) {
  return list_streams(request.ctx, request.names, request.scope());
}

bind::Table describe_stream(const DescribeRequest& request) {
  return list_streams(request.ctx, request.names,
                      relation_of_kind(request.names, request.name, sql::ObjectKind::Stream).id);
}

std::string stream_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& stream = std::get<Relation>(object);
  const auto* source = style.names.catalog().get<Relation>(stream.stream().source);
  if (source == nullptr) return "";
  const catalog::AnyObject& named = named_source(style.names.catalog(), *source);
  if (!style.names.sees(base_of(named))) return "";
  const std::string kind = source->kind() == RelationKind::View ? "view" : ascii_lower(keyword_of(named));
  return fmt::format(
      "create or replace stream {} on {} {}{}{};", style.name(stream), kind,
      source->parent == stream.parent ? style.name(*source) : style.names.catalog().qualified_name(*source),
      stream.stream().append_only ? " append_only = true" : "", literal_clause(" COMMENT=", stream.comment));
}

}  // namespace

constexpr Descriptor kStreamDescriptor{
    .privileges = Privileges{"SELECT", ""},
    .runs_as_owner = false,
    .find = find_relation<sql::ObjectKind::Stream>,
    .authorize_create = takes_nothing_more,
    .create = create_stream,
    .authorize_alter = takes_ownership,
    .alter = alter_stream,
    .drop = drop_object,
    .privilege_to_clone = catalog::kOwnership,
    .may_copy = may_copy_with_select,
    .clone = clone_stream,
    .show = show_streams,
    .describe = describe_stream,
    .ddl_text = stream_ddl,
};

}  // namespace firn::objects
