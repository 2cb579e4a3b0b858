// Pipes. ingest/pipes.h runs them.
#include <fmt/format.h>

#include <tuple>

#include "execution/options.h"
#include "ingest/error_table.h"
#include "ingest/pipe_definition.h"
#include "ingest/pipes.h"
#include "objects/clone.h"
#include "objects/grants/authorize.h"
#include "objects/kinds/integration.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "storage/loads.h"
#include "tasks/history.h"
#include "types/time_text.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Pipe;

/// Applies an option that ALTER may change, and returns whether it was one.
bool apply_pipe_option(Pipe& pipe, const bind::Names& names, const sql::Option& option) {
  if (option.name == "COMMENT") {
    pipe.comment = option.value.value_or("");
  } else if (option.name == "PIPE_EXECUTION_PAUSED") {
    pipe.paused = flag_of(option, false);
    pipe.is_new_clone = pipe.is_new_clone && pipe.paused;
  } else if (option.name == "ERROR_INTEGRATION") {
    pipe.error_integration = notification_integration(names, option);
  } else {
    return apply_telemetry_level(pipe.telemetry, option);
  }
  return true;
}

void apply_first_options(Pipe& pipe, const bind::Names& names, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name == "AUTO_INGEST") {
      pipe.auto_ingest = flag_of(option, false);
    } else if (option.name == "INTEGRATION") {
      pipe.integration = option.value.value_or("");
    } else if (option.name == "AWS_SNS_TOPIC") {
      pipe.sns_topic = option.value.value_or("");
    } else if (!apply_pipe_option(pipe, names, option)) {
      throw invalid_property(option, "PIPE",
                             "AUTO_INGEST AWS_SNS_TOPIC COMMENT ERROR_INTEGRATION INTEGRATION PIPE_EXECUTION_PAUSED");
    }
  }
}

/// CREATE OR ALTER keeps the pipe, and so what it has loaded and rejected.
Result alter_into(const StatementContext& ctx, const Pipe& old, const Pipe& wanted) {
  if (std::tie(old.definition, old.auto_ingest, old.integration, old.sns_topic) !=
      std::tie(wanted.definition, wanted.auto_ingest, wanted.integration, wanted.sns_topic)) {
    throw compilation_error(errc::kInvalidValue,
                            "A pipe's COPY statement, AUTO_INGEST, INTEGRATION and AWS_SNS_TOPIC cannot be altered. "
                            "Use CREATE OR REPLACE PIPE.");
  }
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const Pipe* latest = catalog.get<Pipe>(old.id);
    if (latest == nullptr) return;
    Pipe pipe = *latest;
    pipe.comment = wanted.comment;
    pipe.error_integration = wanted.error_integration;
    pipe.paused = wanted.paused;
    pipe.is_new_clone = pipe.is_new_clone && pipe.paused;
    catalog.put(std::move(pipe));
  });
  return status();
}

Result create_pipe(const StatementContext& ctx, const sql::Create& create) {
  if (create.temporary) throw sql::unsupported("a temporary pipe", create.name.location);
  const catalog::CatalogRef before = ctx.store().catalog();
  Pipe pipe{new_object_for(ctx, *before, create)};
  const Pipe* holder = before->find<Pipe>(pipe.parent, pipe.name);
  if (holder != nullptr && create.if_not_exists) return already_exists(pipe.name);
  pipe.definition = std::get<sql::PipeDefinition>(create.definition).copy.text;
  apply_first_options(pipe, ctx.state.names(*before, "CREATE PIPE"), create.options);
  const ObjectId table = ingest::PipeCopy(pipe).check(bind::Names::inside(*before, pipe)).id;
  if (holder != nullptr && create.or_alter) return alter_into(ctx, *holder, pipe);
  storage::Transaction(ctx.store()).run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      if (holder != nullptr && create.or_replace) catalog.erase(holder->id);
      catalog.put(pipe);
    });
    ingest::create_error_table(ctx.store(), statement, pipe);
  });
  ctx.state.services.jobs.update(pipe.id, [&](tasks::JobStatus& status) { status.tables = {table}; });
  return created(create.kind, pipe.name);
}

void authorize_pipe_change(const StatementContext& ctx, const bind::Names& names, const catalog::Object& object,
                           const sql::Alter& alter) {
  const bool refreshes = alter.action == sql::Alter::Action::Refresh;
  if (!refreshes && !sets_only(alter, "PIPE_EXECUTION_PAUSED ERROR_INTEGRATION"))
    return takes_ownership(ctx, names, object, alter);
  require_to_alter(names, object, alter, "OPERATE");
  if (!refreshes) return;
  // REFRESH shows the names of files, so the roles must be able to run the COPY themselves.
  const catalog::Catalog& catalog = names.catalog();
  const bind::Names inside(
      catalog, {catalog.database_of(object).name, catalog.schema_of(object).name, {}, names.path().roles}, "COPY");
  ingest::PipeCopy(*catalog.get<Pipe>(object.id)).check(inside);
}

std::optional<Instant> modified_after(const sql::Options& options) {
  const sql::Option* option = find_option(options, "MODIFIED_AFTER");
  if (option == nullptr) return std::nullopt;
  const std::optional<WallTime> time = detect_timestamp(option->value.value_or(""));
  if (!time) throw invalid_value(*option, "a time such as '2026-07-30T13:56:46-07:00'");
  return Instant(Duration(time->time)) - std::chrono::minutes(time->offset_minutes.value_or(0));
}

Result refresh_pipe(const StatementContext& ctx, const sql::Alter& alter) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "ALTER PIPE");
  if (alter.if_exists && lacks_object(names, alter.names.front(), alter.kind)) return status();
  const sql::Option* prefix = find_option(alter.options, "PREFIX");
  Listing rows("File Status");
  // An open transaction may hold the table, and the load would wait for it in vain.
  for (const std::string& file : ctx.state.services.pipes.refresh(
           names.object<Pipe>(alter.names.front()).id, prefix != nullptr ? prefix->value.value_or("") : "",
           modified_after(alter.options), !ctx.state.transaction, ctx.watch))
    rows.add({{"File", file}, {"Status", "SENT"}});
  return result_of(rows.take());
}

Result alter_pipe(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Refresh) return refresh_pipe(ctx, alter);
  return alter_object<Pipe>(ctx, alter, [&](Pipe& pipe, const bind::Names& names) {
    for (const sql::Option& option : alter.options) {
      if (!apply_pipe_option(pipe, names, option))
        throw invalid_property(option, "PIPE", "COMMENT ERROR_INTEGRATION PIPE_EXECUTION_PAUSED");
    }
  });
}

/// The copy knows the files that its source had loaded, whose rows the copy of the table has.
void clone_pipe(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& pipe = std::get<Pipe>(copy);
  pipe.paused = pipe.is_new_clone = true;
  for (const auto& [address, file] : storage::files_of_pipe(clone.ctx().store().engine(), base_of(source).id)) {
    if (file.time <= clone.time()) storage::record_pipe_file(clone.statement(), pipe.id, address, file);
  }
}

bind::Table list_pipes(const StatementContext& ctx, const bind::Names& names, ObjectId within) {
  Listing rows(
      "created_on:time name database_name schema_name definition owner notification_channel comment integration "
      "pattern "
      "error_integration owner_role_type invalid_reason kind");
  for (const Pipe* pipe : objects_within<Pipe>(names, within)) {
    const std::optional<Error> error = ctx.state.services.pipes.status_of(pipe->id).error;
    std::string reason = error && names.access().allows(*pipe, "MONITOR") ? error->what() : "";
    if (!reason.empty() && !names.access().may_act_for(pipe->owner))
      reason = tasks::public_message(error->code().number, reason);
    rows.add(object_cells(names.catalog(), *pipe), {{"definition", pipe->definition},
                                                    {"notification_channel", unless_empty(pipe->sns_topic)},
                                                    {"integration", unless_empty(pipe->integration)},
                                                    {"pattern", ingest::PipeCopy(*pipe).pattern()},
                                                    {"error_integration", unless_empty(pipe->error_integration)},
                                                    {"invalid_reason", unless_empty(reason)},
                                                    {"kind", "STAGE"}});
  }
  return rows.take();
}

bind::Table show_pipes(const ShowRequest& request) { return list_pipes(request.ctx, request.names, request.scope()); }

bind::Table describe_pipe(const DescribeRequest& request) {
  return list_pipes(request.ctx, request.names, request.names.object<Pipe>(request.name).id);
}

std::string pipe_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const Pipe& pipe = std::get<Pipe>(object);
  return fmt::format(
      "create or replace pipe {} auto_ingest={}{}{}{}{} as {};", style.name(pipe), pipe.auto_ingest,
      pipe.error_integration.empty() ? "" : " error_integration=" + catalog::display_name(pipe.error_integration),
      literal_clause(" aws_sns_topic=", pipe.sns_topic), literal_clause(" integration=", pipe.integration),
      literal_clause(" comment=", pipe.comment), pipe.definition);
}

}  // namespace

constexpr Descriptor kPipeDescriptor{
    .privileges = Privileges{"MONITOR,OPERATE", "APPLYBUDGET"},
    .runs_as_owner = true,
    .find = find_object<Pipe>,
    .authorize_create = takes_nothing_more,
    .create = create_pipe,
    .authorize_alter = authorize_pipe_change,
    .alter = alter_pipe,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_pipe,
    .show = show_pipes,
    .describe = describe_pipe,
    .ddl_text = pipe_ddl,
};

}  // namespace firn::objects
