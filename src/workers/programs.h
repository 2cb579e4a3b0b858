#pragma once

#include <span>
#include <string_view>

namespace firn::workers {

struct ProgramFile {
  std::string_view name, text;
};

/// Returns the files of src/workers/programs/, which the build puts into the program.
std::span<const ProgramFile> program_files();

}  // namespace firn::workers
