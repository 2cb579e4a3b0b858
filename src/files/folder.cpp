#include "files/folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <memory>

#include "base/error.h"
#include "base/strings.h"
#include "base/uuid.h"
#include "net/socket.h"

namespace firn::files {
namespace {

namespace fs = std::filesystem;

Error failure(std::string_view verb, std::string_view name, std::string_view cause) {
  return {errc::kResource, fmt::format("Cannot {} the staged file '{}': {}.", verb, name, cause)};
}

std::optional<FileInfo> info_of(const fs::path& path, std::string name) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
  const auto modified = std::chrono::seconds(facts.st_mtim.tv_sec) + Duration(facts.st_mtim.tv_nsec / 1000);
  return FileInfo{std::move(name), path, facts.st_size, Instant(modified),
                  fmt::format("{}-{}-{}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec)};
}

void collect(const fs::path& folder, const std::string& above, std::string_view start, std::vector<FileInfo>& found) {
  std::error_code problem;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, problem)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(start) || entry.is_symlink()) continue;
    if (entry.is_directory()) {
      collect(entry.path(), above + name + '/', "", found);
    } else if (std::optional<FileInfo> file = info_of(entry.path(), above + name)) {
      found.push_back(*std::move(file));
    }
  }
  if (problem == std::errc::permission_denied) throw failure("list", above, problem.message());
}

template <class Take>
void read_pieces(const fs::path& path, Take take) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> piece(std::size_t{1} << 18U);
  while (file.read(piece.data(), std::ssize(piece)) || file.gcount() > 0) {
    take(reinterpret_cast<const unsigned char*>(piece.data()), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.eof()) throw failure("read", path.filename().string(), "it is gone, or may not be read");
}

/// Flushes a file or a folder. An unload may commit a stream's offset next, and its rows must not be lost then.
void sync_to_disk(const fs::path& path, std::error_code& problem) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 || ::fsync(descriptor) != 0) problem.assign(errno, std::generic_category());
  if (descriptor >= 0) ::close(descriptor);
}

/// What Firn creates is private, but a folder that stands for cloud storage is there for other programs too. So a new
/// file or folder is as open as the root, except that others may not write to it.
void inherit_permissions(const fs::path& root, const fs::path& path) {
  constexpr fs::perms kExecute = fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec;
  std::error_code stays_private;
  fs::perms shared = fs::status(root, stays_private).permissions() & fs::perms::all & ~fs::perms::others_write;
  if (stays_private) return;
  if (!fs::is_directory(path, stays_private)) shared &= ~kExecute;
  fs::permissions(path, shared, fs::perm_options::add, stays_private);
}

void create_below(const fs::path& root, const fs::path& folder, std::error_code& problem) {
  std::vector<fs::path> missing;
  for (fs::path above = folder; above.native().size() > root.native().size() && !fs::exists(above, problem);
       above = above.parent_path())
    missing.push_back(above);
  fs::create_directories(folder, problem);
  if (problem) return;
  for (const fs::path& created : missing) inherit_permissions(root, created);
}

}  // namespace

std::string checked_name(std::string_view name) {
  std::string checked;
  for (const std::string_view part : split_text(name, "/")) {
    if (part == ".." || part.find('\0') != std::string_view::npos) {
      throw compilation_error(
          errc::kInvalidValue,
          fmt::format("Invalid path '{}': a path in a stage cannot have '..' or a zero byte.", name));
    }
    if (!checked.empty() && !checked.ends_with('/')) checked += '/';
    if (part != ".") checked += part;
  }
  return checked;
}

std::optional<fs::path> Folder::locate(std::string_view name) const {
  fs::path path = root_;
  std::error_code missing;
  for (const fs::path& part : fs::path(checked_name(name))) {
    if (part.empty()) continue;
    path /= part;
    if (fs::is_symlink(path, missing)) return std::nullopt;
  }
  return path;
}

std::vector<FileInfo> Folder::list(std::string_view prefix) const {
  const std::string name = checked_name(prefix);
  const std::string above = name.substr(0, name.rfind('/') + 1);
  std::vector<FileInfo> found;
  if (const auto folder = locate(above)) collect(*folder, above, std::string_view(name).substr(above.size()), found);
  std::ranges::sort(found, {}, &FileInfo::name);
  return found;
}

std::optional<FileInfo> Folder::find(std::string_view name) const {
  const std::optional<fs::path> path = locate(name);
  return path ? info_of(*path, checked_name(name)) : std::nullopt;
}

void Folder::adopt(const fs::path& file, std::string_view name) const {
  const std::optional<fs::path> path = locate(name);
  if (!path) throw failure("write", name, "its path has a symbolic link");
  std::error_code problem;
  create_below(root_, path->parent_path(), problem);
  if (!problem) inherit_permissions(root_, file);
  if (!problem) sync_to_disk(file, problem);
  if (!problem) fs::rename(file, *path, problem);
  if (problem == std::errc::cross_device_link) {
    const WorkingFile near(path->parent_path());
    if (fs::copy_file(file, near.path(), problem)) sync_to_disk(near.path(), problem);
    if (!problem) fs::rename(near.path(), *path, problem);
  }
  if (!problem) sync_to_disk(path->parent_path(), problem);
  if (problem == std::errc::not_a_directory || problem == std::errc::is_a_directory) {
    throw failure("write", name, "a file and a folder cannot have the same name");
  }
  if (problem) throw failure("write", name, problem.message());
}

fs::path Folder::open_below(std::string_view name) const {
  const std::optional<fs::path> path = locate(name);
  if (!path) throw failure("write", name, "its path has a symbolic link");
  std::error_code problem;
  create_below(root_, *path, problem);
  if (problem) throw failure("write", name, problem.message());
  return fs::absolute(*path);
}

void Folder::remove(std::string_view name) const {
  const std::optional<FileInfo> file = find(name);
  std::error_code problem;
  if (!file) return;
  fs::remove(file->path, problem);
  if (problem) throw failure("remove", name, problem.message());
  // A stage has no empty folders, so this removes those that the file leaves behind.
  for (fs::path above = fs::path(file->name).parent_path(); !above.empty() && fs::remove(root_ / above, problem);) {
    above = above.parent_path();
  }
}

WorkingFile::WorkingFile(const fs::path& folder) : path_(folder / ('.' + random_uuid())) {
  std::error_code reported_on_writing;
  fs::create_directories(folder, reported_on_writing);
}

WorkingFile::~WorkingFile() {
  std::error_code ignored;
  fs::remove(path_, ignored);
}

bool is_open_for_writing(const fs::path& path) {
  const net::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  // A read lease is refused while the file has a writer. One who comes before the lease is given up causes a signal,
  // and unlike the usual SIGIO this one is ignored.
  return ::fcntl(file.get(), F_SETSIG, SIGURG) == 0 && ::fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

std::string FileInfo::md5() const { return remote ? stamp : md5_of(path); }

std::string md5_of(const fs::path& path) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!digest || EVP_DigestInit(digest.get(), EVP_md5()) != 1) throw Error(errc::kResource, "This system lacks MD5.");
  read_pieces(path, [&](const unsigned char* bytes, std::size_t size) { EVP_DigestUpdate(digest.get(), bytes, size); });
  std::string bytes(16, '\0');
  EVP_DigestFinal(digest.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr);
  return ascii_lower(hex_encode(bytes));
}

std::string checksum_of(const fs::path& path) {
  // The CRCs of the pieces are mixed into 64 bits.
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  std::uint64_t sum = 0;
  read_pieces(path, [&](const unsigned char* bytes, std::size_t size) {
    sum = (sum ^ (sum >> 29U) ^ crc32_z(0, bytes, size) ^ (size << 32U)) * kMixer;
  });
  return fmt::format("{:016x}", sum);
}

}  // namespace firn::files
