#pragma once

#include <unistd.h>

#include <tuple>

namespace firn {

/// Makes the calling thread give way to those on which a user waits. On Linux each thread has its own niceness.
inline void lower_thread_priority() {
  constexpr int kNiceness = 10;
  std::ignore = nice(kNiceness);
}

}  // namespace firn
