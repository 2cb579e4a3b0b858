#pragma once

#include "base/error.h"

namespace firn::storage {

/// This error is thrown when another process has locked the data directory.
struct DirectoryInUse : Error {
  explicit DirectoryInUse(const Error& error) : Error(error) {}
};

}  // namespace firn::storage
