#include "storage/directory.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "base/error.h"
#include "base/private_files.h"
#include "engine/stored_files.h"
#include "storage/directory_in_use.h"

namespace firn::storage {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMagic = "firn";
/// This empty file exists from before FORMAT is written until after the first commit.
constexpr const char* kCreatingFile = "CREATING";

Error refusal(const fs::path& path, std::string_view why) {
  return {errc::kResource, fmt::format("The data directory '{}' {}.", path.string(), why)};
}

Error not_firns(const fs::path& path) {
  if (fs::exists(path / "COMMITTED"))
    return refusal(path, fmt::format("has lost its file '{}', or that is damaged", kFormatFile));
  return refusal(path, "holds files that are not Firn's. Name a new or empty one with --data");
}

Error unusable(const fs::path& path, std::error_code cause) {
  return refusal(path, "cannot be used: " + cause.message());
}

bool holds_other_files(const fs::path& path) {
  return std::ranges::any_of(fs::directory_iterator(path), [](const fs::directory_entry& entry) {
    const fs::path name = entry.path().filename();
    return name != kFormatFile && name != kCreatingFile && name != "lost+found";
  });
}

int checked_version(const fs::path& path) {
  std::string magic;
  int version = 0;
  std::ifstream(path / kFormatFile) >> magic >> version;
  if (magic != kMagic || version < 1) throw not_firns(path);
  if (version > kFormatVersion) {
    throw refusal(path,
                  fmt::format("has format version {}, which is newer than this Firn's ({}). Upgrade Firn to open it",
                              version, kFormatVersion));
  }
  return version;
}

}  // namespace

void Directory::Close::operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }

std::string format_line(int version) { return fmt::format("{} {}\n", kMagic, version); }

void Directory::set_version(int version) {
  // The file is overwritten in place, since the lock is on it. So short a write is not torn.
  const std::unique_ptr<std::FILE, Close> file(std::fopen((path_ / kFormatFile).c_str(), "r+e"));
  const std::string line = format_line(version);
  if (!file || std::fputs(line.c_str(), file.get()) < 0 || std::fflush(file.get()) != 0 ||
      fsync(fileno(file.get())) != 0)
    throw unusable(path_, {errno, std::generic_category()});
  version_ = version;
}

void Directory::mark_filled() {
  if (path_.empty() || is_filled_) return;
  std::error_code problem;
  fs::remove(path_ / kCreatingFile, problem);
  is_filled_ = !problem;
}

void Directory::require_unfilled() const {
  if (!is_filled_) return;
  throw refusal(path_,
                "has lost all its commits: the folder 'log' is missing or empty, or 'data.db' was replaced. Restore "
                "it from a backup");
}

Directory::Directory(const fs::path& path) : path_(path) {
  if (path.empty()) return;
  const fs::path marker = path / kFormatFile;
  try {
    if (fs::exists(path) && !fs::is_directory(path)) throw refusal(path, "is a file, not a directory");
    fs::create_directories(path);
    const auto is_unmarked = [&] { return !fs::exists(marker) || fs::is_empty(marker); };
    // The checks come in this order because another Firn may be writing FORMAT and then its data right now.
    if (holds_other_files(path) && is_unmarked()) throw not_firns(path);

    marker_.reset(std::fopen(marker.c_str(), "ae"));
    if (!marker_) throw unusable(path, {errno, std::generic_category()});
    if (flock(fileno(marker_.get()), LOCK_EX | LOCK_NB) != 0)
      throw DirectoryInUse(refusal(path, "is in use by another Firn"));
    if (is_unmarked()) {
      if (!std::ofstream(path / kCreatingFile)) throw unusable(path, {errno, std::generic_category()});
      set_version(kFormatVersion);
    }
    version_ = checked_version(path);
    is_filled_ = !fs::exists(path / kCreatingFile);
    if (is_filled_) engine::require_stored_files(path);
    make_private(path);
  } catch (const fs::filesystem_error& error) {
    throw unusable(path, error.code());
  }
}

}  // namespace firn::storage
