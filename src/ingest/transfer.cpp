#include "ingest/transfer.h"

#include <fmt/core.h>

#include <fstream>
#include <set>

#include "base/strings.h"
#include "base/words.h"
#include "execution/listing.h"
#include "files/writer.h"
#include "ingest/stage_files.h"
#include "types/time_text.h"

namespace firn::ingest {

using namespace execution;

namespace {

constexpr std::string_view kPutOptions = "PARALLEL AUTO_COMPRESS SOURCE_COMPRESSION OVERWRITE";

void check_transfer(const StatementContext& ctx, const StageFiles& stage) {
  if (stage.external) {
    throw compilation_error(errc::kExternalTransfer, "GET and PUT commands are not supported with external stage");
  }
  if (!ctx.state.client_files && !ctx.state.request->moves_files) {
    throw Error(errc::kUnsupported,
                "This session cannot PUT or GET: that takes a shell, or a driver that sends it alone and waits.");
  }
}

/// The stage must have passed `check_transfer`.
const files::Folder& local_folder(const StageFiles& stage) { return dynamic_cast<const files::Folder&>(*stage.folder); }

std::string source_compression(const files::Properties& options) {
  std::string declared = ascii_upper(option_text(options, "SOURCE_COMPRESSION").value_or("AUTO_DETECT"));
  if (!is_one_of(declared, "AUTO_DETECT GZIP BZ2 BROTLI ZSTD DEFLATE RAW_DEFLATE NONE")) {
    files::throw_invalid_value("SOURCE_COMPRESSION", declared, "It takes AUTO_DETECT, NONE or the name of a method.");
  }
  return declared;
}

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

void require_distinct(std::set<std::string>& seen, const std::string& name) {
  if (seen.insert(name).second) return;
  throw Error(errc::kInvalidValue,
              fmt::format("Several files would get the name '{}'. Transfer one folder at a time.", name));
}

std::string compression_of(std::istream& content) {
  std::string start(10, '\0');
  content.read(start.data(), std::ssize(start));
  return start.starts_with("PAR1") ? "PARQUET" : ascii_upper(files::compression_name(files::compression_of(start)));
}

struct Upload {
  std::string path, target, compression;
  bool compresses = false;
};

std::vector<Upload> plan_uploads(ClientFiles& client, const std::string& pattern, const files::Properties& options) {
  const std::string declared = source_compression(options);
  std::vector<Upload> uploads;
  std::set<std::string> names;
  for (const std::string& path : client.find(pattern)) {
    const std::string compression = declared == "AUTO_DETECT" ? compression_of(*client.open(path)) : declared;
    const bool compresses = option_flag(options, "AUTO_COMPRESS", true) && compression == "NONE";
    uploads.push_back({path, base_name(path) + (compresses ? ".gz" : ""), compression, compresses});
    require_distinct(names, uploads.back().target);
  }
  if (uploads.empty()) throw Error(errc::kNoLocalFile, fmt::format("File doesn't exist: ['{}']", pattern));
  return uploads;
}

/// Copies a client's file into the stage. Returns its sizes before and after compression.
std::pair<std::int64_t, std::int64_t> upload(const StatementContext& ctx, const Upload& file, const StageFiles& stage) {
  const std::unique_ptr<std::istream> content = ctx.state.client_files->open(file.path);
  const files::WorkingFile working(ctx.store().stage_folders().working());
  files::OutputFile output(working.path(), file.compresses ? files::Compression::Gzip : files::Compression::None);
  std::string piece(std::size_t{1} << 18U, '\0');
  std::int64_t size = 0;
  while (content->read(piece.data(), std::ssize(piece)) || content->gcount() > 0) {
    if (ctx.watch.stop.stop_requested()) throw cancelled_error();
    output.write({piece.data(), static_cast<std::size_t>(content->gcount())});
    size += content->gcount();
  }
  if (content->bad()) throw Error(errc::kResource, fmt::format("Cannot read '{}' to its end.", file.path));
  output.close();
  const auto stored = static_cast<std::int64_t>(std::filesystem::file_size(working.path()));
  stage.folder->adopt(working.path(), stage.name_of(file.target));
  return {size, stored};
}

bind::Table put(const StatementContext& ctx, const StageFiles& stage, const sql::FileCommand& command) {
  const auto options = options_by_name(command.options, kPutOptions, "PUT");
  ClientFiles& client = *ctx.state.client_files;
  Listing rows(
      "source target source_size:number target_size:number source_compression target_compression status message");
  for (const Upload& file : plan_uploads(client, command.local, options)) {
    const bool skipped = !option_flag(options, "OVERWRITE") && stage.folder->find(stage.name_of(file.target));
    const auto [size, stored] =
        skipped ? std::pair<std::int64_t, std::int64_t>{client.size(file.path), 0} : upload(ctx, file, stage);
    rows.add({{"source", base_name(file.path)},
              {"target", file.target},
              {"source_size", size},
              {"target_size", stored},
              {"source_compression", file.compression},
              {"target_compression", file.compresses ? "GZIP" : file.compression},
              {"status", skipped ? "SKIPPED" : "UPLOADED"},
              {"message", skipped ? "A file of this name is in the stage. OVERWRITE = TRUE replaces it." : ""}});
  }
  return rows.take();
}

std::vector<files::FileInfo> files_to_get(const StageFiles& stage, const sql::FileCommand& command) {
  const auto options = options_by_name(command.options, "PARALLEL PATTERN", "GET");
  std::vector<files::FileInfo> found = stage.list(option_text(options, "PATTERN"));
  if (found.empty()) {
    throw Error(errc::kNoLocalFile, fmt::format("There is no such file to get in '@{}{}'.", stage.label, stage.prefix));
  }
  std::set<std::string> names;
  for (const files::FileInfo& file : found) require_distinct(names, base_name(file.name));
  return found;
}

bind::Table get(const StatementContext& ctx, const StageFiles& stage, const sql::FileCommand& command) {
  Listing rows("file size:number status message");
  for (const files::FileInfo& file : files_to_get(stage, command)) {
    if (ctx.watch.stop.stop_requested()) throw cancelled_error();
    std::ifstream content(file.path, std::ios::binary);
    if (!content) throw Error(errc::kResource, fmt::format("Cannot read the staged file '{}'.", file.name));
    ctx.state.client_files->save(command.local, base_name(file.name), content);
    rows.add({{"file", base_name(file.name)}, {"size", file.size}, {"status", "DOWNLOADED"}, {"message", ""}});
  }
  return rows.take();
}

/// Describes a PUT or GET for a client that copies the files itself.
Result plan_transfer(const StageFiles& stage, const sql::FileCommand& command) {
  Transfer transfer{.local = command.local};
  if (command.verb == sql::FileCommand::Verb::Put) {
    const auto options = options_by_name(command.options, kPutOptions, "PUT");
    transfer.source_compression = source_compression(options);
    transfer.auto_compress = option_flag(options, "AUTO_COMPRESS", true);
    transfer.overwrite = option_flag(options, "OVERWRITE");
    transfer.folder = local_folder(stage).open_below(stage.prefix);
  } else {
    for (const files::FileInfo& file : files_to_get(stage, command)) transfer.files.push_back(file.name);
    transfer.folder = local_folder(stage).open_below("");
  }
  Result result = status();
  result.transfer = std::move(transfer);
  return result;
}

bind::Table list(const StageFiles& stage, const sql::FileCommand& command) {
  Listing rows("name size:number md5 last_modified");
  for (const auto& file : stage.list(option_text(options_by_name(command.options, "PATTERN", "LIST"), "PATTERN"))) {
    const WallTime modified{file.modified.time_since_epoch().count()};
    rows.add({{"name", stage.label + file.name},
              {"size", file.size},
              {"md5", file.md5()},
              {"last_modified", format_time(modified, "DY, DD MON YYYY HH24:MI:SS") + " GMT"}});
  }
  return rows.take();
}

bind::Table remove(const StageFiles& stage, const sql::FileCommand& command) {
  Listing rows("name result");
  for (const auto& file : stage.list(option_text(options_by_name(command.options, "PATTERN", "REMOVE"), "PATTERN"))) {
    stage.folder->remove(file.name);
    rows.add({{"name", stage.label + file.name}, {"result", "removed"}});
  }
  return rows.take();
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::FileCommand& command) {
  using Verb = sql::FileCommand::Verb;
  constexpr std::array kVerbs{"PUT", "GET", "LIST", "REMOVE"};
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const StageFiles stage =
      StageFiles::open(ctx.state, ctx.state.names(*catalog, kVerbs.at(static_cast<std::size_t>(command.verb))),
                       command.stage, ctx.watch.stop);
  if (command.verb == Verb::Put || command.verb == Verb::Get) {
    check_transfer(ctx, stage);
    if (!ctx.state.client_files) return plan_transfer(stage, command);
  }
  if (command.verb == Verb::Put) return result_of(put(ctx, stage, command));
  if (command.verb == Verb::Get) return result_of(get(ctx, stage, command));
  return result_of(command.verb == Verb::List ? list(stage, command) : remove(stage, command));
}

}  // namespace firn::ingest
