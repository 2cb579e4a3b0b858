#include "base/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace firn {
namespace {

int flags_for(File::Mode mode) {
  if (mode == File::Mode::Read) return O_RDONLY | O_CLOEXEC;
  return O_RDWR | O_CLOEXEC | O_CREAT | (mode == File::Mode::Replace ? O_TRUNC : 0);
}

}  // namespace

File::File(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags_for(mode), S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) fail();
}

File::~File() { close(descriptor_); }

void File::fail() const {
  const std::error_code cause(errno, std::generic_category());
  throw cause == std::errc::no_such_file_or_directory ? damaged_file(path_, "is missing") : disk_error(cause);
}

std::uint64_t File::size() const {
  struct stat facts{};
  if (fstat(descriptor_, &facts) != 0) fail();
  return static_cast<std::uint64_t>(facts.st_size);
}

bool File::is_removed() const {
  struct stat facts{};
  return fstat(descriptor_, &facts) == 0 && facts.st_nlink == 0;
}

std::string File::read_all() const {
  std::string bytes(size(), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (count < 0) fail();
    if (count == 0) bytes.resize(done);
    done += static_cast<std::size_t>(count);
  }
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) fail();
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void File::truncate(std::uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail();
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0) fail();
}

std::shared_ptr<const char> File::map(bool populate) const {
  const std::size_t length = size();
  void* address = mmap(nullptr, length, PROT_READ, MAP_SHARED | (populate ? MAP_POPULATE : 0), descriptor_, 0);
  if (address == MAP_FAILED) fail();
  return {static_cast<const char*>(address), [address, length](const char* /*same*/) { munmap(address, length); }};
}

void sync_folder(const std::filesystem::path& folder) { File(folder, File::Mode::Read).sync(); }

Error disk_error(std::error_code cause) {
  return {errc::kResource, fmt::format("Cannot read or write the data directory: {}.", cause.message())};
}

Error damaged_file(const std::filesystem::path& file, std::string_view how) {
  return {errc::kResource,
          fmt::format("The data file '{}' {}. Firn will not write to it. Restore the directory from a backup.",
                      file.string(), how)};
}

}  // namespace firn
