#include "workers/confinement.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <memory>

#include "base/error.h"
#include "base/words.h"

namespace firn::workers {
namespace {

namespace fs = std::filesystem;

/// These calls reach nothing but the process itself, and the files that Landlock lets it open. Those that change a
/// file's mode, owner or times are missing, since Landlock does not see them.
constexpr std::string_view kAllowedCalls =
    "access arch_prctl brk capget chdir clock_getres clock_gettime clock_nanosleep close close_range dup dup2 dup3 "
    "epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd2 execve exit exit_group faccessat faccessat2 "
    "fadvise64 fchdir fdatasync flock fstat fstatfs fsync ftruncate futex getcpu getcwd getdents64 getegid geteuid "
    "getgid getgroups getpid getppid getrandom getrlimit getrusage getsockname getsockopt gettid gettimeofday getuid "
    "lseek lstat madvise mkdir mkdirat mmap mprotect mremap munmap nanosleep newfstatat pipe pipe2 poll ppoll pread64 "
    "pselect6 pwrite64 read readlink readlinkat readv recvfrom rename renameat renameat2 restart_syscall rmdir rseq "
    "rt_sigaction rt_sigprocmask rt_sigreturn sched_getaffinity sched_yield select sendfile sendto set_robust_list "
    "set_tid_address shutdown sigaltstack stat statx sysinfo time times umask uname unlink unlinkat write writev";

constexpr std::uint64_t kReadFile = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE;
constexpr std::uint64_t kReadFolder = kReadFile | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t kOwnFolder = kReadFolder | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
                                     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                                     LANDLOCK_ACCESS_FS_REMOVE_DIR;
/// All the rights of Landlock's first version, which Linux 5.13 has.
constexpr std::uint64_t kAllRights = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1U) - 1;

Error cannot_confine(std::string_view means, int cause) {
  return {
      errc::kUnsupported,
      fmt::format("Code in Python or JavaScript runs only where Firn can confine it, and this system does not offer "
                  "{}: {}. It takes Linux 5.13 or later, with Landlock and seccomp enabled.",
                  means, std::generic_category().message(cause))};
}

/// A path that does not exist needs no rule.
void allow_path(const Descriptor& rules, const fs::path& path, std::uint64_t rights) {
  const Descriptor file(open(path.c_str(), O_PATH | O_CLOEXEC));
  const landlock_path_beneath_attr rule{.allowed_access = rights, .parent_fd = file.get()};
  if (file.get() >= 0 && syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0)
    throw cannot_confine("Landlock", errno);
}

Descriptor file_rules(const std::vector<fs::path>& readable, const fs::path& own_folder) {
  const landlock_ruleset_attr handled{.handled_access_fs = kAllRights};
  Descriptor rules(static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (rules.get() < 0) throw cannot_confine("Landlock", errno);
  std::error_code no_rule;
  for (const fs::path& path : readable)
    allow_path(rules, path, fs::is_directory(path, no_rule) ? kReadFolder : kReadFile);
  allow_path(rules, "/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE);
  allow_path(rules, own_folder, kOwnFolder);
  return rules;
}

class CallFilter {
 public:
  CallFilter() {
    if (!context_) throw cannot_confine("seccomp", ENOMEM);
  }

  /// Allows a call, if this kind of processor has it.
  void allow(std::string_view call) { add(SCMP_ACT_ALLOW, call, nullptr); }
  /// Allows a call if the bits of `mask` in one of its arguments are `value`.
  void allow_if(std::string_view call, unsigned argument, std::uint64_t value, std::uint64_t mask = 0xFFFF'FFFF) {
    const scmp_arg_cmp test{argument, SCMP_CMP_MASKED_EQ, mask, value};
    add(SCMP_ACT_ALLOW, call, &test);
  }
  void refuse(std::string_view call, int error) { add(SCMP_ACT_ERRNO(error), call, nullptr); }

  [[nodiscard]] std::vector<sock_filter> program() const {
    const Descriptor file(memfd_create("filter", MFD_CLOEXEC));
    if (const int failure = seccomp_export_bpf(context_.get(), file.get())) throw cannot_confine("seccomp", -failure);
    std::vector<sock_filter> program(BPF_MAXINSNS);
    const ssize_t bytes = pread(file.get(), program.data(), program.size() * sizeof(sock_filter), 0);
    if (bytes <= 0) throw cannot_confine("seccomp", errno);
    program.resize(static_cast<std::size_t>(bytes) / sizeof(sock_filter));
    return program;
  }

 private:
  void add(std::uint32_t action, std::string_view call, const scmp_arg_cmp* test) {
    const int number = seccomp_syscall_resolve_name(std::string(call).c_str());
    if (number < 0) return;
    if (const int failure = seccomp_rule_add_array(context_.get(), action, number, test != nullptr ? 1 : 0, test))
      throw cannot_confine("seccomp", -failure);
  }

  std::unique_ptr<void, decltype(&seccomp_release)> context_{seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release};
};

std::vector<sock_filter> call_filter() {
  CallFilter filter;
  for (const std::string_view call : split_words(kAllowedCalls)) filter.allow(call);
  // Before Linux 6.2, Landlock lets a file be truncated as it is opened for reading.
  for (const auto& [call, flags] : {std::pair{"open", 1U}, std::pair{"openat", 2U}}) {
    filter.allow_if(call, flags, 0, O_TRUNC);
    filter.allow_if(call, flags, O_WRONLY, O_ACCMODE);
    filter.allow_if(call, flags, O_RDWR, O_ACCMODE);
  }
  // A thread is allowed, and a process is not. A filter cannot read the flags of clone3, so the C library must fall
  // back.
  filter.allow_if("clone", 0, CLONE_THREAD, CLONE_THREAD);
  filter.refuse("clone3", ENOSYS);
  // Other commands could have signals sent to another process.
  for (const int command : {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW})
    filter.allow_if("fcntl", 1, command);
  for (const int request : {FIOCLEX, FIONCLEX, FIONBIO, FIONREAD, TCGETS}) filter.allow_if("ioctl", 1, request);
  filter.allow_if("prctl", 0, PR_SET_NAME);
  // Limits may be read, which a null pointer to new ones says, and not set.
  filter.allow_if("prlimit64", 2, 0, ~std::uint64_t{0});
  // Python's asyncio needs a pair of stream sockets, which can reach only each other.
  filter.allow_if("socketpair", 1, SOCK_STREAM, 0xF);
  return filter.program();
}

bool set_limit(int resource, rlim_t most) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, most);
  return setrlimit(resource, &limit) == 0;
}

}  // namespace

Confinement::Confinement(const std::vector<fs::path>& readable, const fs::path& own_folder)
    : file_rules_(file_rules(readable, own_folder)), call_filter_(call_filter()) {}

bool Confinement::enter() const noexcept {
  constexpr rlim_t kMostOpenFiles = 1024;
  const __user_cap_header_struct own_process{.version = _LINUX_CAPABILITY_VERSION_3};
  const std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> no_capabilities{};
  const sock_fprog program{static_cast<unsigned short>(call_filter_.size()),
                           const_cast<sock_filter*>(call_filter_.data())};
  return set_limit(RLIMIT_AS, kMostWorkerBytes) && set_limit(RLIMIT_FSIZE, kMostWorkerFileBytes) &&
         set_limit(RLIMIT_NOFILE, kMostOpenFiles) && set_limit(RLIMIT_CORE, 0) &&
         prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_capset, &own_process, no_capabilities.data()) == 0 &&
         syscall(SYS_landlock_restrict_self, file_rules_.get(), 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace firn::workers
