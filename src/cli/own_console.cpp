#include "cli/own_console.h"

#include <fmt/core.h>
#include <glob.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>

#include "base/error.h"
#include "cli/output.h"

namespace firn::cli {
namespace {

namespace fs = std::filesystem;

std::string with_home(const std::string& path) {
  const char* home = std::getenv("HOME");
  return home != nullptr && (path == "~" || path.starts_with("~/")) ? home + path.substr(1) : path;
}

Error failure(std::string_view verb, const fs::path& path, std::string_view cause) {
  return {errc::kResource, fmt::format("Cannot {} '{}': {}.", verb, path.string(), cause)};
}

}  // namespace

void OwnConsole::print(std::string_view text) {
  rest();
  print_text(text);
}

void OwnConsole::note(std::string_view text) {
  rest();
  fmt::print(stderr, "{}", text);
}

Watch OwnConsole::step(const std::string& label) { return activity_.emplace(supervisor_, label).watch(); }

std::vector<std::string> OwnConsole::find(const std::string& pattern) {
  const std::string path = with_home(pattern);
  std::error_code missing;
  if (fs::is_regular_file(path, missing)) return {path};
  if (fs::is_directory(path, missing)) throw failure("upload", path, "it is a folder. Add /* to name the files in it");
  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  std::vector<std::string> files;
  if (glob(path.c_str(), 0, nullptr, &matches) != 0) return files;
  for (const char* match : std::span(matches.gl_pathv, matches.gl_pathc)) {
    if (fs::is_regular_file(match, missing)) files.emplace_back(match);
  }
  return files;
}

std::int64_t OwnConsole::size(const std::string& path) {
  std::error_code cause;
  const std::uintmax_t bytes = fs::file_size(path, cause);
  if (cause) throw failure("read", path, cause.message());
  return static_cast<std::int64_t>(bytes);
}

std::unique_ptr<std::istream> OwnConsole::open(const std::string& path) {
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*file) throw failure("read", path, std::strerror(errno));
  return file;
}

void OwnConsole::save(const std::string& folder, const std::string& name, std::istream& content) {
  const fs::path path = fs::path(with_home(folder)) / name;
  std::error_code reported_below;
  fs::create_directories(path.parent_path(), reported_below);
  std::ofstream file(path, std::ios::binary);
  if (content.peek() != std::istream::traits_type::eof()) file << content.rdbuf();
  file.close();
  if (!file || content.peek() != std::istream::traits_type::eof()) throw failure("write", path, std::strerror(errno));
}

}  // namespace firn::cli
