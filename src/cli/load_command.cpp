// `firn load`: it lists the files, hands them to the loader, and prints the outcome.
#include <fmt/core.h>

#include <chrono>

#include "cli/attachment.h"
#include "cli/local_worker.h"
#include "cli/named_files.h"
#include "cli/output.h"
#include "ingest/loader/loader.h"

namespace firn::cli {
namespace {

void report(const RequestContext& ctx, const LoadRequest& request, const session::LoadResult& loaded,
            const std::string& elapsed) {
  if (ctx.session_options.format != Format::Table) {
    ctx.print({.columns = {{"table", Type::varchar()}, {"rows_loaded", Type::counter()}, {"created", Type::boolean()}},
               .rows = {{loaded.table, Int128{loaded.rows}, loaded.created}}});
    return;
  }
  ctx.console.print(fmt::format("Loaded {} into {}{} in {}.\n", count_text(loaded.rows, "row"),
                                loaded.created ? "the new table " : "", loaded.table, elapsed));
  if (!loaded.created) return;
  execution::Result columns{.columns = {{"name", Type::varchar()}, {"type", Type::varchar()}}};
  for (const catalog::Field& field : ctx.session.relation(request.table).fields)
    columns.rows.push_back({field.name, to_string(field.type)});
  ctx.print(columns);
}

}  // namespace

Answer carry_out(const RequestContext& ctx, const LoadRequest& request) {
  using ingest::loader::LoadTarget;
  const auto start = std::chrono::steady_clock::now();
  session::Session& session = ctx.session;
  const LoadTarget target{.store = session.instance().store(),
                          .time_zone = session.time_zone(),
                          .find = [&] { return session.find_relation(request.table); },
                          .write = [&](const LoadTarget::RowSource& source,
                                       const Watch& watch) { return session.load(request.table, source, watch); }};
  const auto step = [&](const std::string& label) { return ctx.console.step(label); };
  const auto [loaded, notes] = ingest::loader::load_files(request, target, {ctx.console, ctx.own_console, step});
  const std::string elapsed = duration_text(std::chrono::steady_clock::now() - start);
  for (const std::string& note : notes) ctx.console.note(printable(note + '\n'));
  report(ctx, request, loaded, elapsed);
  return {};
}

Status run_load(const Options& options, const LoadRequest& request) {
  const NamedFiles named(request.files);
  fmt::print(stderr, "{}", named.notes());
  LoadRequest listed{named.files(), request.table, request.hints};
  listed.hints.encoding = options.encoding;
  Options reading = options;
  reading.instance.schedule = false;
  for (const InputFile& file : listed.files) {
    if (!file.spooled) reading.instance.readable_files.push_back(file.path);
  }
  return Attachment(reading).perform(listed).status;
}

}  // namespace firn::cli
