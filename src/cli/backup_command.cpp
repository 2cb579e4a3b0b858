// `firn backup`: it copies the data directory of a running or stopped Firn to a new folder.
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "base/private_files.h"
#include "bind/names.h"
#include "cli/attachment.h"
#include "cli/local_worker.h"
#include "cli/output.h"
#include "cli/serve_command.h"
#include "storage/backup.h"

namespace firn::cli {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// FORMAT has this name until all else is on disk, so that a backup which was cut short does not open.
constexpr const char* kUnfinishedMark = "FORMAT.unfinished";

/// Reserves the folder for this backup, by creating the mark in it. Returns its path, free of links and dots.
fs::path claim(const fs::path& typed, const Options& options, bool& existed) {
  const auto refusal = [&](std::string_view why) {
    return Error(errc::kInvalidValue, fmt::format("Cannot back up to '{}': {}.", typed.string(), why));
  };
  constexpr const char* kTaken = "it is not a new or empty folder";
  if (typed.empty()) throw refusal("it has no name");
  // The path is resolved twice, since dropping "new/.." can uncover a link.
  fs::path folder = fs::weakly_canonical(fs::weakly_canonical(fs::absolute(typed)));
  existed = fs::exists(fs::symlink_status(folder));
  if (existed && (!fs::is_directory(folder) || !fs::is_empty(folder))) throw refusal(kTaken);
  if (options.url.empty() && !options.instance.directory.empty() &&
      *folder.lexically_relative(fs::canonical(options.instance.directory)).begin() != "..")
    throw refusal("it is inside the data directory");

  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem) throw refusal(problem.message());
  make_private(folder);
  if (!File(std::fopen((folder / kUnfinishedMark).c_str(), "wxe"), std::fclose))
    throw refusal(errno == EEXIST ? kTaken : std::strerror(errno));
  // Another backup may have finished since the first check.
  if (fs::exists(folder / storage::kFormatFile)) {
    fs::remove(folder / kUnfinishedMark);
    throw refusal(kTaken);
  }
  return folder;
}

void finish(const fs::path& folder) {
  const File mark(std::fopen((folder / kUnfinishedMark).c_str(), "re"), std::fclose);
  const auto sync = [&] { return mark && syncfs(fileno(mark.get())) == 0; };
  if (!sync() || std::rename((folder / kUnfinishedMark).c_str(), (folder / storage::kFormatFile).c_str()) != 0 ||
      !sync())
    throw Error(errc::kResource, fmt::format("Cannot write '{}': {}.", folder.string(), std::strerror(errno)));
}

}  // namespace

Answer carry_out(const RequestContext& ctx, const BackUp& request) {
  session::Instance& instance = ctx.session.instance();
  const catalog::CatalogRef catalog = instance.store().catalog();
  if (!ctx.session.names(*catalog).access().has_role(catalog::kAccountAdmin))
    throw catalog::not_authorized(
        "A backup has all the data and the password hashes, so it takes the role ACCOUNTADMIN.");
  instance.flush();
  const storage::Backup backup(instance.store(), ctx.console.step("Copying"));
  const Watch watch = ctx.console.step("Saving");
  std::uintmax_t bytes = 0;
  for (const fs::path& file : backup.files()) {
    if (watch.stop.stop_requested()) throw cancelled_error();
    std::ifstream content(backup.folder() / file, std::ios::binary);
    if (!content)
      throw Error(errc::kResource, fmt::format("Cannot read '{}': {}.", file.string(), std::strerror(errno)));
    ctx.console.save(request.folder, file == storage::kFormatFile ? kUnfinishedMark : file.string(), content);
    bytes += fs::file_size(backup.folder() / file);
  }
  if (const fs::path& own = instance.store().path(); !own.empty() && fs::exists(own / kInitializedMark)) {
    std::istringstream nothing;
    ctx.console.save(request.folder, kInitializedMark, nothing);
  }
  return {.summary = count_text(static_cast<std::int64_t>(bytes), "byte")};
}

Status run_backup(const Options& options, const fs::path& folder) {
  Attachment firn(for_looking(options));
  bool existed = false;
  const fs::path claimed = claim(folder, options, existed);
  std::string size;
  try {
    size = firn.perform(BackUp{claimed}).summary;
    finish(claimed);
  } catch (const Error&) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(claimed, ignored))
      fs::remove_all(entry.path(), ignored);
    if (!existed) fs::remove(claimed, ignored);
    throw;
  }
  const std::string status = fmt::format("Backed up {} to {}.", size, folder.string());
  print_result({execution::Result::Kind::Status, {{"status", Type::varchar()}}, {{status}}}, options.format);
  return Status::Success;
}

}  // namespace firn::cli
