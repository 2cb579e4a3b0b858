// What a worker may do. Landlock limits the files that it can open, and seccomp its system calls, so that it has no
// network, starts no process and sends no signal. Neither can be lifted, and neither needs privileges.
#pragma once

#include <linux/filter.h>

#include <filesystem>
#include <vector>

#include "workers/descriptor.h"

namespace firn::workers {

inline constexpr std::uint64_t kMostWorkerBytes = std::uint64_t{4} << 30U;
inline constexpr std::uint64_t kMostWorkerFileBytes = std::uint64_t{1} << 30U;

class Confinement {
 public:
  /// A process may read and run what lies under `readable`, and write under `own_folder`. Throws, with the reason, if
  /// the system cannot enforce that.
  Confinement(const std::vector<std::filesystem::path>& readable, const std::filesystem::path& own_folder);

  /// Confines the calling process for good, and returns whether that worked. It only makes system calls, so a child may
  /// call it before `exec`.
  [[nodiscard]] bool enter() const noexcept;

 private:
  Descriptor file_rules_;
  std::vector<sock_filter> call_filter_;
};

}  // namespace firn::workers
