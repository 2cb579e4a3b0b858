// The files of an S3 bucket.
#pragma once

#include "files/file_store.h"
#include "net/s3_client.h"

namespace firn::files {

class Bucket final : public FileStore {
 public:
  /// Files are downloaded to `working_folder` when they are first read.
  Bucket(std::shared_ptr<const net::S3Client> client, std::filesystem::path working_folder)
      : client_(std::move(client)), working_folder_(std::move(working_folder)) {}

  [[nodiscard]] std::vector<FileInfo> list(std::string_view prefix) const override;
  [[nodiscard]] std::optional<FileInfo> find(std::string_view name) const override;
  /// A large file goes up in parts, so memory holds one part at a time.
  void adopt(const std::filesystem::path& file, std::string_view name) const override;
  void remove(std::string_view name) const override;

 private:
  /// Appends one page of a listing to `found`, and returns the token of the next page if there is one.
  std::optional<std::string> list_page(const std::map<std::string, std::string>& query,
                                       std::vector<FileInfo>& found) const;
  void upload_in_parts(const std::filesystem::path& file, const std::string& key, std::uintmax_t size) const;

  std::shared_ptr<const net::S3Client> client_;
  std::filesystem::path working_folder_;
};

}  // namespace firn::files
