#include "cli/server_claim.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>
#include <thread>

#include "base/error.h"

namespace firn::cli {
namespace {

net::Descriptor open_folder(const std::filesystem::path& path) {
  return net::Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool is_taken(const net::Descriptor& folder, int mode) {
  return flock(folder.get(), mode | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

net::Descriptor claim_for_server(const std::filesystem::path& directory) {
  constexpr int kAttempts = 50;
  std::error_code reported_on_opening;
  std::filesystem::create_directories(directory, reported_on_opening);
  net::Descriptor folder = open_folder(directory);
  // A command that only tests for the claim holds the lock for a moment, so this tries several times.
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (!is_taken(folder, LOCK_EX)) return folder;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw Error(errc::kResource, fmt::format("The data directory '{}' is in use by another server.", directory.string()));
}

bool is_claimed_for_server(const std::filesystem::path& directory) { return is_taken(open_folder(directory), LOCK_SH); }

}  // namespace firn::cli
