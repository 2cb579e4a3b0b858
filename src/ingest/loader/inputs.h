// From the names on a command line to files that the engine can read.
#pragma once

#include <cstdio>
#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/work.h"
#include "files/folder.h"

namespace firn::cli {

/// The files that the user's names stand for, on the command's side. A folder gives the files in and below it. Standard
/// input and pipes are read to their end, since a load reads its files twice.
class NamedFiles {
 public:
  explicit NamedFiles(const std::vector<InputFile>& named);

  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }
  /// What was left out of the folders, in lines for the user.
  [[nodiscard]] const std::string& notes() const { return notes_; }

 private:
  using OwnedFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  void add_folder(const std::filesystem::path& folder);
  void add_pipe(const std::string& name, std::FILE* pipe);

  std::vector<InputFile> files_;
  std::vector<OwnedFile> spools_;
  std::string notes_;
};

/// The files of a load, on the side of the Firn that does it. Each is where the engine can read it: not compressed or
/// else gzipped, and with no wildcard in its path.
class Inputs {
 public:
  /// With `are_local`, the files' paths are this process's own. Others are fetched through the console.
  Inputs(const std::vector<InputFile>& files, bool are_local, Console& console,
         const std::filesystem::path& working_folder);

  [[nodiscard]] const std::filesystem::path& path(std::size_t file) const { return paths_[file]; }
  /// Where a file that the engine cannot read is rewritten.
  [[nodiscard]] const std::filesystem::path& plain_copy(std::size_t file) const { return plain_copies_[file].path(); }
  /// The error, with each file called as its user calls it.
  [[nodiscard]] Error renamed(const Error& error) const;

 private:
  const std::vector<InputFile>& files_;
  std::vector<std::filesystem::path> paths_;
  std::deque<files::WorkingFile> copies_, plain_copies_;
};

}  // namespace firn::cli
