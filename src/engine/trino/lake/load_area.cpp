#include "engine/trino/lake/load_area.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/file.h"
#include "engine/trino/lake/iceberg_metadata.h"
#include "files/folder.h"

namespace firn::engine::trino {
namespace {

constexpr std::string_view kS3Scheme = "s3://";

std::string bucket_in(const std::string& url) {
  return url.substr(kS3Scheme.size(), url.find('/', kS3Scheme.size()) - kS3Scheme.size());
}

std::shared_ptr<const net::S3Client> lake_client(const Address& address, const Watch& watch) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  net::S3Address bucket{.endpoint = net::Url::parse(address.s3_endpoint),
                        .bucket = bucket_in(address.location),
                        .region = address.s3_region.empty() ? "us-east-1" : address.s3_region,
                        .key_id = variable("AWS_ACCESS_KEY_ID"),
                        .secret_key = variable("AWS_SECRET_ACCESS_KEY"),
                        .token = variable("AWS_SESSION_TOKEN")};
  if (bucket.key_id.empty() || bucket.secret_key.empty()) {
    throw Error(
        errc::kResource,
        fmt::format(
            "Loads go to {} as files, which takes $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY in Firn's environment.",
            address.location));
  }
  std::string label = fmt::format("{}{}/", kS3Scheme, bucket.bucket);
  return std::make_shared<net::S3Client>(std::move(bucket), std::move(label), watch.stop);
}

}  // namespace

LoadArea::LoadArea(const Address& address, std::string schema, std::filesystem::path working_folder, const Watch& watch)
    : address_(address),
      schema_(std::move(schema)),
      working_folder_(std::move(working_folder)),
      bucket_(lake_client(address, watch), working_folder_) {}

std::string LoadArea::folder_of(const std::string& load) const {
  return fmt::format("{}/{}/{}", address_.location, schema_, load);
}

std::string LoadArea::key_of(const std::string& url) const {
  return url.substr(kS3Scheme.size() + bucket_in(address_.location).size() + 1);
}

std::string LoadArea::upload(const std::string& load, const std::filesystem::path& file) const {
  std::string url = folder_of(load) + "/data/rows.parquet";
  bucket_.adopt(file, key_of(url));
  return url;
}

Sql LoadArea::prepare_table(const std::string& load, const std::vector<plan::LakeColumn>& columns,
                            const std::vector<plan::LakeFile>& files) const {
  const std::string folder = folder_of(load);
  const std::vector<MetadataFile> metadata = metadata_of_table(folder, columns, files);
  for (const auto& [name, content] : metadata) {
    const files::WorkingFile copy(working_folder_);
    File(copy.path(), File::Mode::Replace).write_at(0, content);
    bucket_.adopt(copy.path(), key_of(fmt::format("{}/{}", folder, name)));
  }
  return fmt::format("CALL {}.system.register_table({},{},{},{})", print_name(address_.catalog), print_string(schema_),
                     print_string(load), print_string(folder),
                     print_string(std::filesystem::path(metadata.back().name).filename().string()));
}

void LoadArea::remove(const Client& client, const std::string& load) const {
  try {
    client.execute(fmt::format("CALL {}.system.unregister_table({},{})", print_name(address_.catalog),
                               print_string(schema_), print_string(load)));
  } catch (const Failure& failure) {
    if (!failure.name.ends_with("NOT_FOUND")) throw;
  }
  for (const files::FileInfo& file : bucket_.list(key_of(folder_of(load)) + '/')) bucket_.remove(file.name);
}

}  // namespace firn::engine::trino
