#include "script/worker_files.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <fstream>

#include "base/error.h"

namespace firn::script {

std::string WorkerFiles::name_of(const std::filesystem::path& path) const {
  const std::filesystem::path name = (root_ / path).lexically_normal().lexically_relative(root_);
  if (!name.empty() && *name.begin() != "..") return name.string();
  throw Error(
      errc::kScriptFailed,
      fmt::format("A procedure can PUT and GET only in its own temporary folder, and not at '{}'.", path.string()));
}

files::FileInfo WorkerFiles::file_at(const std::string& path) const {
  if (std::optional<files::FileInfo> file = folder_.find(name_of(path))) return *std::move(file);
  throw Error(errc::kScriptFailed, fmt::format("There is no file '{}'.", path));
}

std::vector<std::string> WorkerFiles::find(const std::string& pattern) {
  const std::string wanted = name_of(pattern);
  std::vector<std::string> paths;
  for (const files::FileInfo& file : folder_.list("")) {
    if (fnmatch(wanted.c_str(), file.name.c_str(), FNM_PATHNAME) == 0) paths.push_back(file.path.string());
  }
  return paths;
}

std::int64_t WorkerFiles::size(const std::string& path) { return file_at(path).size; }

std::unique_ptr<std::istream> WorkerFiles::open(const std::string& path) {
  return std::make_unique<std::ifstream>(file_at(path).path, std::ios::binary);
}

void WorkerFiles::save(const std::string& folder, const std::string& name, std::istream& content) {
  const std::string target = name_of(std::filesystem::path(folder) / name);
  const files::WorkingFile working(root_);
  std::ofstream file(working.path(), std::ios::binary);
  std::copy(std::istreambuf_iterator(content), {}, std::ostreambuf_iterator(file));
  if (!file.flush()) throw Error(errc::kResource, fmt::format("Cannot write '{}'.", target));
  folder_.adopt(working.path(), target);
}

}  // namespace firn::script
