#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/options.h"

namespace firn::cli {

/// The files that the user's names stand for, on the command's side. A folder gives the files in and below it. Standard
/// input and pipes are read to their end, since a load reads its files twice.
class NamedFiles {
 public:
  explicit NamedFiles(const std::vector<InputFile>& named);

  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }
  /// Returns lines for the user about the files that were left out of folders.
  [[nodiscard]] const std::string& notes() const { return notes_; }

 private:
  using OwnedFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  void add_folder(const std::filesystem::path& folder);
  void add_pipe(const std::string& name, std::FILE* pipe);

  std::vector<InputFile> files_;
  std::vector<OwnedFile> spools_;
  std::string notes_;
};

}  // namespace firn::cli
