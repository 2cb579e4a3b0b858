cmake_minimum_required(VERSION 3.25)

# `pip install` has no step of its own in which to fetch what is missing. pip's isolation would hide pip itself from it.
if(SKBUILD AND NOT DuckDB_ROOT)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH make dependencies
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()

project(firn VERSION 0.1.0 LANGUAGES CXX)

option(FIRN_BUILD_TESTS "Build the test programs" ON)
option(FIRN_PRECOMPILE "Precompile the standard headers. clang-tidy cannot read such a build." OFF)
option(FIRN_UNITY "Compile several files at a time. Off is slower in all, but quicker after one edit." ON)
set(FIRN_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON) # 128-bit integers
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
    CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

# A switch that leaves out an enumerator is how a new kind of statement or object gets forgotten.
add_compile_options(-Wall -Wextra -Werror=switch -Wno-missing-field-initializers)
if(FIRN_SANITIZE)
  add_compile_options(-fsanitize=${FIRN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FIRN_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(DuckDB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)
find_package(CURL 7.84 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(Nanoarrow REQUIRED)
find_package(RdKafka REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
find_package(Cctz REQUIRED)
find_path(CPP_JWT_INCLUDE_DIR jwt/jwt.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
pkg_check_modules(Re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(Seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(Utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(FileFormats REQUIRED IMPORTED_TARGET expat libzip libzstd snappy)
pkg_check_modules(Libpq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(Editline REQUIRED IMPORTED_TARGET libedit)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/")

include(Console)
include(WorkerPrograms)

add_library(firn_core STATIC ${core_sources} ${console_source} ${worker_source})
target_include_directories(firn_core PUBLIC src)
target_include_directories(firn_core SYSTEM PRIVATE ${CPP_JWT_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
set_source_files_properties(src/bind/environment.cpp src/link/host.cpp
  PROPERTIES COMPILE_DEFINITIONS FIRN_VERSION="${PROJECT_VERSION}")
target_link_libraries(firn_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json DuckDB::DuckDB Threads::Threads)
target_link_libraries(firn_core PRIVATE Cctz::Cctz OpenSSL::Crypto PkgConfig::Re2 PkgConfig::Sodium PkgConfig::Utf8proc ZLIB::ZLIB)

target_link_libraries(firn_core PRIVATE Boost::headers CURL::libcurl Nanoarrow::Nanoarrow OpenSSL::SSL)
target_link_libraries(firn_core PRIVATE BZip2::BZip2 PkgConfig::FileFormats PkgConfig::Libpq PkgConfig::Seccomp RdKafka::RdKafka)

# Loops over columns gain from being vectorised.
file(GLOB column_sources CONFIGURE_DEPENDS src/columns/*.cpp src/runtime/operators/*.cpp src/runtime/indexes/segment.cpp)
set_source_files_properties(${column_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_executable(firn ${cli_sources})
target_link_libraries(firn PRIVATE firn_core CLI11::CLI11 PkgConfig::Editline PkgConfig::Re2)
# DuckDB spends a tenth of a small statement in the allocator. Nothing here names a symbol of it, so it is kept by force.
if(NOT FIRN_SANITIZE)
  find_library(MIMALLOC mimalloc)
  if(MIMALLOC AND LINUX)
    target_link_libraries(firn PRIVATE -Wl,--push-state,--no-as-needed ${MIMALLOC} -Wl,--pop-state)
  endif()
endif()
target_compile_definitions(firn PRIVATE FIRN_VERSION="${PROJECT_VERSION}")

if(FIRN_PRECOMPILE)
  target_precompile_headers(firn_core PRIVATE cmake/standard_headers.h)
  set_source_files_properties(src/bind/environment.cpp src/link/host.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endif()

if(FIRN_UNITY)
  include(Unity)
endif()

include(Install)

if(FIRN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
