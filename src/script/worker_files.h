// The files that a procedure's PUT and GET reach: those in its worker's folder, where it cannot make a link.
#pragma once

#include "execution/client_files.h"
#include "files/folder.h"

namespace firn::script {

class WorkerFiles final : public execution::ClientFiles {
 public:
  explicit WorkerFiles(std::filesystem::path root) : root_(std::move(root)), folder_(root_) {}

  std::vector<std::string> find(const std::string& pattern) override;
  std::int64_t size(const std::string& path) override;
  std::unique_ptr<std::istream> open(const std::string& path) override;
  void save(const std::string& folder, const std::string& name, std::istream& content) override;

 private:
  /// Returns the name within the folder. Throws if the path leads out of it.
  [[nodiscard]] std::string name_of(const std::filesystem::path& path) const;
  [[nodiscard]] files::FileInfo file_at(const std::string& path) const;

  std::filesystem::path root_;
  files::Folder folder_;
};

}  // namespace firn::script
