// Preloaded into Firn, so that the program under test is the one that users run. Each write, sync, truncation,
// creation, rename and removal in one folder is a step, and so is each statement that DuckDB is given. A file that the
// test maps too says which step is to fail, and how.
#include <dlfcn.h>
#include <duckdb.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>

namespace {

enum Kind : std::uint8_t { kWrite = 1, kSync = 2, kOtherFileChange = 4, kStatement = 8 };
enum Action : std::uint8_t { kNothing, kKill, kCutPower, kFailOnce, kKeepFailing };

/// As support/faults.py has it.
struct Control {
  std::atomic<std::int64_t> action, kinds, steps_left, error, hits, clock_shift_seconds;
};

Control* control = nullptr;
const char* folder = nullptr;

/// The end of a log that has been written and not synced, which a power cut takes away.
struct UnsyncedEnd {
  std::array<char, 4096> path{};
  /// This is negative if the log is synced.
  std::atomic<off_t> start{-1};
};
UnsyncedEnd end_of_duckdb_log, end_of_own_log;

UnsyncedEnd* unsynced_end_of(std::string_view path) {
  if (path.ends_with(".wal")) return &end_of_duckdb_log;
  return path.ends_with(".log") ? &end_of_own_log : nullptr;
}

[[gnu::constructor]] void start() {
  folder = std::getenv("FAULTS_FOLDER");
  const char* path = std::getenv("FAULTS_CONTROL");
  const auto file = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC));
  void* mapped = mmap(nullptr, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (folder == nullptr || mapped == MAP_FAILED) std::abort();
  control = static_cast<Control*>(mapped);
}

template <class Function>
Function* real(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}
#define REAL(name)                                    \
  [] {                                                \
    static auto* const kFound = real(&(name), #name); \
    return kFound;                                    \
  }()

bool is_watched(std::string_view path) { return control != nullptr && path.starts_with(folder); }

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const ssize_t size = readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), path.data(), path.size());
  return {path.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
}

/// Whether this step is hit.
bool step(Kind kind) {
  if (control == nullptr || control->action == kNothing || (control->kinds & kind) == 0) return false;
  const std::int64_t left = control->steps_left--;
  const bool hit = left == 0 || (left < 0 && control->action == kKeepFailing);
  if (hit) ++control->hits;
  return hit;
}

int fail() {
  for (const UnsyncedEnd* end : {&end_of_duckdb_log, &end_of_own_log}) {
    if (control->action == kCutPower && end->start >= 0) syscall(SYS_truncate, end->path.data(), end->start.load());
  }
  if (control->action == kKill || control->action == kCutPower) kill(getpid(), SIGKILL);
  errno = static_cast<int>(control->error);
  return -1;
}

template <class Write>
ssize_t watched_write(int descriptor, std::size_t size, const Write& write) {
  const std::string path = path_of(descriptor);
  if (!is_watched(path)) return write(size);
  UnsyncedEnd* end = unsynced_end_of(path);
  if (struct stat facts{}; end != nullptr && end->start < 0 && fstat(descriptor, &facts) == 0) {
    end->path.at(path.copy(end->path.data(), end->path.size() - 1)) = 0;
    end->start = facts.st_size;
  }
  if (!step(kWrite)) return write(size);
  // It is torn, unless it fits a page.
  if (size > 4096 || end != nullptr) write(size / 2);
  return fail();
}

template <class Sync>
int watched_sync(int descriptor, const Sync& sync) {
  const std::string path = path_of(descriptor);
  if (is_watched(path) && step(kSync)) return fail();
  if (UnsyncedEnd* end = unsynced_end_of(path); end != nullptr && path == end->path.data()) end->start = -1;
  return sync(descriptor);
}

bool change_fails(std::string_view path) { return is_watched(path) && step(kOtherFileChange) && fail() < 0; }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp, modernize-avoid-variadic-functions)
extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t size) {
  return watched_write(descriptor, size, [&](std::size_t count) { return REAL(write)(descriptor, bytes, count); });
}
ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  return watched_write(descriptor, size,
                       [&](std::size_t count) { return REAL(pwrite)(descriptor, bytes, count, offset); });
}
ssize_t pwrite64(int descriptor, const void* bytes, size_t size, off64_t offset) {
  return pwrite(descriptor, bytes, size, offset);
}
// As C++ streams write large pieces.
ssize_t writev(int descriptor, const iovec* pieces, int count) {
  return is_watched(path_of(descriptor)) && step(kWrite) ? fail() : REAL(writev)(descriptor, pieces, count);
}
int fsync(int descriptor) { return watched_sync(descriptor, REAL(fsync)); }
int fdatasync(int descriptor) { return watched_sync(descriptor, REAL(fdatasync)); }
int ftruncate(int descriptor, off_t size) {
  return change_fails(path_of(descriptor)) ? -1 : REAL(ftruncate)(descriptor, size);
}
int ftruncate64(int descriptor, off64_t size) { return ftruncate(descriptor, size); }
int remove(const char* path) { return change_fails(path) ? -1 : REAL(remove)(path); }
int unlink(const char* path) { return change_fails(path) ? -1 : REAL(unlink)(path); }
int rename(const char* from, const char* to) { return change_fails(to) ? -1 : REAL(rename)(from, to); }

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return (flags & O_CREAT) != 0 && change_fails(path) ? -1 : REAL(open)(path, flags, mode);
}
int open64(const char* path, int flags, ...) __attribute__((alias("open")));

int clock_gettime(clockid_t clock, timespec* time) {
  const int result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock == CLOCK_REALTIME && control != nullptr) time->tv_sec += control->clock_shift_seconds;
  return result;
}

// A statement that is hit fails inside DuckDB, as it would for want of memory, and so takes its transaction with it.
duckdb_state duckdb_query(duckdb_connection connection, const char* sql, duckdb_result* result) {
  // A rollback needs no memory.
  const bool hit = step(kStatement) && std::string_view(sql) != "ROLLBACK" && fail() < 0;
  return REAL(duckdb_query)(connection, hit ? "SELECT error('injected')" : sql, result);
}
duckdb_error_type duckdb_result_error_type(duckdb_result* result) {
  const char* message = REAL(duckdb_result_error)(result);
  const bool injected = message != nullptr && std::string_view(message).ends_with("injected");
  return injected ? DUCKDB_ERROR_OUT_OF_MEMORY : REAL(duckdb_result_error_type)(result);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp, modernize-avoid-variadic-functions)
