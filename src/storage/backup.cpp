#include "storage/backup.h"

#include <fmt/core.h>

#include <fstream>

#include "base/uuid.h"

namespace firn::storage {
namespace {

namespace fs = std::filesystem;

/// Hard-links the files of `from` into `to`. A staged file is only ever replaced, so a link is as good as a copy. Files
/// that are removed meanwhile are left out.
void link_files(const fs::path& from, const fs::path& to, const fs::path& except) {
  std::error_code problem;
  for (const fs::directory_entry& entry : fs::directory_iterator(from, problem)) {
    const fs::path target = to / entry.path().filename();
    if (entry.path() == except || entry.is_symlink() || fs::is_regular_file(target)) continue;
    if (entry.is_directory()) {
      link_files(entry.path(), target, except);
      continue;
    }
    fs::create_directories(to);
    std::error_code failure;
    fs::create_hard_link(entry.path(), target, failure);
    if (failure) fs::copy_file(entry.path(), target, failure);
    if (failure && fs::exists(entry.path())) throw fs::filesystem_error("", entry.path(), failure);
  }
  if (problem && fs::exists(from)) throw fs::filesystem_error("", from, problem);
}

}  // namespace

// Delegating makes the destructor run, and remove the folder, even if this constructor throws.
Backup::Backup(Store& store, const Watch& watch) : Backup(store.stage_folders().working() / random_uuid()) {
  const StageFolders& stages = store.stage_folders();
  try {
    fs::create_directories(folder_);
    // Files are linked before the copy, in case a later load purges one, and again after it, in case an unload that the
    // copy includes wrote one.
    link_files(stages.root(), folder_ / "stages", stages.working());
    store.engine().copy_to(folder_, watch);
    store.secret_key().copy_to(folder_);
    link_files(stages.root(), folder_ / "stages", stages.working());
    const catalog::CatalogRef objects = store.catalog();
    const bool has_connectors = !objects->all<catalog::Source>().empty() || !objects->all<catalog::Sink>().empty();
    if (has_connectors && !std::ofstream(folder_ / kBackupMarker))
      throw fs::filesystem_error("", folder_, {errno, std::generic_category()});
    if (!(std::ofstream(folder_ / kFormatFile) << format_line(kFormatVersion) << std::flush))
      throw fs::filesystem_error("", folder_, {errno, std::generic_category()});
  } catch (const fs::filesystem_error& failure) {
    throw Error(errc::kResource,
                fmt::format("Cannot make the backup's files in the data directory: {}.", failure.code().message()));
  }
}

Backup::~Backup() {
  std::error_code removed_at_next_opening;
  fs::remove_all(folder_, removed_at_next_opening);
}

std::vector<fs::path> Backup::files() const {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    if (entry.is_regular_file()) found.push_back(entry.path().lexically_relative(folder_));
  }
  return found;
}

}  // namespace firn::storage
