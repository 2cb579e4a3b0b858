# Puts the programs that workers run into one C++ file, named in `worker_source`.
file(GLOB programs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/workers/programs/*.py
  ${PROJECT_SOURCE_DIR}/src/workers/programs/*.cjs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${programs})

set(entries "")
foreach(program IN LISTS programs)
  get_filename_component(name ${program} NAME)
  file(READ ${program} text)
  string(APPEND entries "ProgramFile{\"${name}\", R\"program(${text})program\"},\n")
endforeach()

set(worker_source ${PROJECT_BINARY_DIR}/worker_programs.cpp)
file(CONFIGURE OUTPUT ${worker_source} @ONLY CONTENT [[
#include <array>

#include "workers/programs.h"

std::span<const firn::workers::ProgramFile> firn::workers::program_files() {
  static constexpr std::array kFiles{@entries@};
  return kFiles;
}
]])
