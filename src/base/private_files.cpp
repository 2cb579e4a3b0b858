#include "base/private_files.h"

#include <sys/stat.h>

namespace firn {

namespace fs = std::filesystem;

void create_files_privately() { umask(S_IRWXG | S_IRWXO); }

void make_private(const fs::path& folder) {
  constexpr fs::perms kShared = fs::perms::group_all | fs::perms::others_all;
  std::error_code ignored;
  const auto restrict = [&](const fs::path& path) {
    fs::permissions(path, kShared, fs::perm_options::remove, ignored);
  };
  const auto is_shared = [](fs::file_status status) { return (status.permissions() & kShared) != fs::perms::none; };
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const fs::file_status status = entry->symlink_status(ignored);
    if (fs::is_symlink(status) || !is_shared(status)) continue;
    fs::is_directory(status) ? make_private(entry->path()) : restrict(entry->path());
  }
  // The folder itself comes last, so that the next call resumes after an interruption.
  if (is_shared(fs::status(folder, ignored))) restrict(folder);
}

}  // namespace firn
