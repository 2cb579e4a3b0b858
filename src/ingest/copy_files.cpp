#include "ingest/copy_files.h"

#include <fmt/format.h>

#include "base/scoped.h"
#include "execution/listing.h"
#include "execution/statements/queries.h"
#include "ingest/stage_files.h"
#include "sql/parser.h"

namespace firn::ingest {

using namespace execution;

namespace {

struct FileToCopy {
  files::FileInfo source;
  /// The new name, relative to the target location.
  std::string name;
};

/// Returns what follows the location's folder in a file's name.
std::string name_below(const StageFiles& stage, const std::string& name) {
  if (name.starts_with(stage.prefix + '/')) return name.substr(stage.prefix.size() + 1);
  return name.substr(stage.prefix.rfind('/') + 1);
}

std::vector<FileToCopy> files_in_stage(const StageFiles& stage, const files::Properties& options) {
  std::vector<files::FileInfo> found = stage.list(option_text(options, "PATTERN"));
  if (const std::optional<std::string> listed = option_text(options, "FILES")) {
    std::set<std::string> wanted;
    for (const std::string& name : files::list_items(*listed)) wanted.insert(stage.name_of(name));
    std::erase_if(found, [&](const files::FileInfo& file) { return !wanted.contains(file.name); });
  }
  std::vector<FileToCopy> copies;
  copies.reserve(found.size());
  for (const files::FileInfo& file : found) copies.push_back({file, name_below(stage, file.name)});
  return copies;
}

std::vector<FileToCopy> files_of_query(const StatementContext& ctx, const bind::Names& names,
                                       const sql::QueryPtr& query) {
  Request unpaged = *ctx.state.request;
  unpaged.paged = false;
  const Scoped<const Request*> in_memory(ctx.state.request, &unpaged);
  const Result result = run_query(ctx, query, 0);
  const auto is_text = [](const ResultColumn& column) { return column.type.kind == TypeKind::Varchar; };
  if (result.columns.size() > 2 || !std::ranges::all_of(result.columns, is_text)) {
    throw compilation_error(
        errc::kColumnCount,
        "The query of COPY FILES must give each file's location as text, and may give its new name too.",
        query->location);
  }
  std::vector<FileToCopy> copies;
  for (const Row& row : result.rows) {
    if (is_null(row.front()))
      throw Error(errc::kInvalidValue, "The query of COPY FILES gave NULL for a file's location.");
    const auto& text = std::get<std::string>(row.front());
    const sql::StageLocation location = sql::parse_stage_location(text, query->location);
    const StageFiles stage = StageFiles::open(ctx.state, names, location, ctx.watch.stop);
    const files::FileInfo file = stage.file(text);
    const std::string& own = location.kind == sql::StageLocation::Kind::Url ? file.name : location.path;
    copies.push_back({file, row.size() > 1 && !is_null(row.back()) ? std::get<std::string>(row.back()) : own});
  }
  return copies;
}

void copy_into_stage(const StatementContext& ctx, const FileToCopy& file, const StageFiles& target) {
  if (ctx.watch.stop.stop_requested()) throw cancelled_error();
  const files::WorkingFile working(ctx.store().stage_folders().working());
  std::error_code problem;
  std::filesystem::copy_file(file.source.local_path(), working.path(),
                             std::filesystem::copy_options::overwrite_existing, problem);
  if (file.source.remote) file.source.remote->release();
  // A file of a mapped folder may be open to others, and its copy must not be.
  if (!problem)
    std::filesystem::permissions(working.path(),
                                 std::filesystem::perms::owner_read | std::filesystem::perms::owner_write, problem);
  if (problem) throw Error(errc::kResource, fmt::format("Cannot copy '{}': {}.", file.name, problem.message()));
  target.folder->adopt(working.path(), target.name_of(file.name));
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::CopyFiles& copy) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "COPY FILES");
  const auto* stage = std::get_if<sql::StageLocation>(&copy.source);
  const files::Properties options = options_by_name(
      copy.options, stage != nullptr ? "FILES PATTERN DETAILED_OUTPUT" : "DETAILED_OUTPUT", "COPY FILES");
  const bool is_detailed = option_flag(options, "DETAILED_OUTPUT", true);
  const StageFiles target = StageFiles::open(ctx.state, names, copy.target, ctx.watch.stop);
  const std::vector<FileToCopy> copies =
      stage != nullptr ? files_in_stage(StageFiles::open(ctx.state, names, *stage, ctx.watch.stop), options)
                       : files_of_query(ctx, names, std::get<sql::QueryPtr>(copy.source));
  // Every name is checked before the first file is written.
  Listing rows(is_detailed ? "file" : "numOfFilesCopied:number");
  for (const FileToCopy& file : copies) {
    const std::string name = target.name_of(file.name);
    if (file.name.empty() || file.name.ends_with('/'))
      throw Error(errc::kInvalidValue, fmt::format("'{}' is not the name of a file.", file.name));
    if (is_detailed) rows.add({{"file", name}});
  }
  for (const FileToCopy& file : copies) copy_into_stage(ctx, file, target);
  if (!is_detailed) rows.add({{"numOfFilesCopied", std::ssize(copies)}});
  return result_of(rows.take());
}

}  // namespace firn::ingest
