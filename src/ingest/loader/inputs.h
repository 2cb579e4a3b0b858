// Makes the files of a load readable by the engine.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/watch.h"
#include "execution/client_files.h"
#include "files/folder.h"
#include "ingest/loader/load_request.h"

namespace firn::ingest::loader {

/// The side of a load that has the user's files and shows its progress.
struct LoadClient {
  execution::ClientFiles& files;
  /// Whether the files' paths are this process's own. If not, the files are fetched through `files`.
  bool is_local = false;
  /// Announces a step of the load. The watch is valid until the next step.
  std::function<Watch(const std::string& label)> step;
};

/// The files of a load, in the process that does the loading. Each is fetched or unpacked as needed, so that the engine
/// can read it: it is uncompressed or gzipped, and has no wildcard in its path.
class Inputs {
 public:
  Inputs(const std::vector<InputFile>& files, const LoadClient& client, const std::filesystem::path& working_folder);

  [[nodiscard]] const std::filesystem::path& path(std::size_t file) const { return paths_[file]; }
  /// Returns the path at which a file that the engine cannot parse is rewritten.
  [[nodiscard]] const std::filesystem::path& plain_copy(std::size_t file) const { return plain_copies_[file].path(); }
  /// Returns the error with each working path replaced by the user's name for the file.
  [[nodiscard]] Error renamed(const Error& error) const;

 private:
  const std::vector<InputFile>& files_;
  std::vector<std::filesystem::path> paths_;
  std::deque<files::WorkingFile> copies_, plain_copies_;
};

}  // namespace firn::ingest::loader
