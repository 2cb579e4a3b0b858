// The web console's files, which are compiled into the program.
#pragma once

#include <span>
#include <string_view>

namespace firn::server {

struct ConsoleFile {
  std::string_view name;
  std::string_view gzipped;
};

/// Returns the files that web/ builds. The build generates this function's definition.
std::span<const ConsoleFile> console_files();

}  // namespace firn::server
