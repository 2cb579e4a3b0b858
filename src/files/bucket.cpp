#include "files/bucket.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <utility>

#include "base/file.h"
#include "base/percent_encoding.h"
#include "files/folder.h"
#include "types/time_text.h"

namespace firn::files {
namespace {

constexpr std::uintmax_t kUploadPartBytes = std::uintmax_t{16} << 20U;
constexpr std::uintmax_t kMostUploadParts = 10'000;

std::string bare_etag(std::string etag) {
  std::erase_if(etag, [](char c) { return c == '"' || c == '<' || c == '&' || static_cast<unsigned char>(c) <= ' '; });
  return etag;
}

Error odd_reply(const net::S3Client& client) {
  return {errc::kResource,
          fmt::format("The reply about '{}' is not one of S3. Check the stage's ENDPOINT.", client.label())};
}

/// One version of an object. If the object has been replaced since it was listed, the download fails.
class Download final : public RemoteFile {
 public:
  Download(std::shared_ptr<const net::S3Client> client, std::filesystem::path folder, const FileInfo& file)
      : client_(std::move(client)), folder_(std::move(folder)), key_(file.name), etag_(file.stamp), size_(file.size) {}

  std::filesystem::path fetch() override {
    const std::scoped_lock lock(mutex_);
    if (!copy_) {
      auto copy = std::make_unique<WorkingFile>(folder_);
      download(File(copy->path(), File::Mode::Replace));
      copy_ = std::move(copy);
    }
    return copy_->path();
  }

  void release() override {
    const std::scoped_lock lock(mutex_);
    copy_.reset();
  }

  [[nodiscard]] std::string tail(std::int64_t count) const override {
    const std::int64_t wanted = std::min(count, size_);
    if (wanted == 0) return "";
    net::S3Request request{
        .method = "GET", .key = key_, .options = {.headers = {fmt::format("Range: bytes={}-", size_ - wanted)}}};
    if (!etag_.empty()) request.options.headers.push_back(fmt::format("If-Match: \"{}\"", etag_));
    const std::string bytes = client_->send(std::move(request)).body;
    if (std::ssize(bytes) < wanted) throw changed();
    return bytes.substr(bytes.size() - static_cast<std::size_t>(wanted));
  }

  [[nodiscard]] std::string url() const override { return fmt::format("s3://{}/{}", client_->address().bucket, key_); }

  [[nodiscard]] std::string endpoint() const override {
    const net::S3Address& address = client_->address();
    if (const auto& own = address.endpoint)
      return fmt::format("{}://{}{}", own->secure ? "https" : "http", own->authority, own->target);
    return address.domain == net::S3Address().domain ? "" : "https://" + address.domain;
  }

 private:
  void download(const File& file) const {
    constexpr int kPartialContent = 206;
    std::int64_t received = 0;
    bool is_first_piece = true;
    const auto sink = [&](int status, std::string_view bytes) {
      // A server that ignores the range starts again from the first byte.
      if (std::exchange(is_first_piece, false) && status != kPartialContent) received = 0;
      if (received + std::ssize(bytes) > size_) throw changed();
      file.write_at(static_cast<std::uint64_t>(received), bytes);
      received += std::ssize(bytes);
    };
    const auto resume = [&](net::S3Request& request) {
      is_first_piece = true;
      request.options.headers.clear();
      if (!etag_.empty()) request.options.headers.push_back(fmt::format("If-Match: \"{}\"", etag_));
      if (received > 0 && received < size_)
        request.options.headers.push_back(fmt::format("Range: bytes={}-", received));
    };
    try {
      client_->send({.method = "GET", .key = key_, .options = {.sink = sink}}, resume);
    } catch (const net::S3Refusal& refusal) {
      if (refusal.reason == "PreconditionFailed") throw changed();
      throw;
    }
    if (received != size_) throw changed();
  }

  [[nodiscard]] Error changed() const {
    return {errc::kResource, fmt::format("'{}{}' changed while it was being read.", client_->label(), key_)};
  }

  std::shared_ptr<const net::S3Client> client_;
  std::filesystem::path folder_;
  std::string key_, etag_;
  std::int64_t size_;
  std::mutex mutex_;
  std::unique_ptr<WorkingFile> copy_;
};

}  // namespace

std::optional<std::string> Bucket::list_page(const std::map<std::string, std::string>& query,
                                             std::vector<FileInfo>& found) const {
  net::S3Request request{.method = "GET", .query = query};
  // XML cannot hold every character that a key may have.
  request.query["encoding-type"] = "url";
  const net::Reply reply = client_->send(std::move(request));
  std::vector<FileInfo> page;
  FileInfo file;
  bool is_truncated = false;
  bool is_encoded = false;
  std::string token;
  const std::string root = net::visit_xml(reply.body, [&](std::string_view path, std::string& text) {
    if (path == "Contents/Key") {
      file.name = std::move(text);
    } else if (path == "Contents/Size") {
      file.size = std::strtoll(text.c_str(), nullptr, 10);
    } else if (path == "Contents/ETag") {
      file.stamp = bare_etag(std::move(text));
    } else if (path == "Contents/LastModified") {
      file.modified = Instant(Duration(detect_timestamp(text).value_or(WallTime{}).time));
    } else if (path == "Contents") {
      page.push_back(std::exchange(file, {}));
    } else if (path == "EncodingType") {
      is_encoded = text == "url";
    } else if (path == "IsTruncated") {
      is_truncated = text == "true";
    } else if (path == "NextContinuationToken") {
      token = std::move(text);
    }
  });
  const auto previous = query.find("continuation-token");
  const bool is_stuck = token.empty() || (previous != query.end() && previous->second == token);
  if (root != "ListBucketResult" || (is_truncated && is_stuck)) throw odd_reply(*client_);
  for (FileInfo& each : page) {
    if (is_encoded) each.name = percent_decoded(each.name);
    // A key that ends in a slash only marks a folder.
    if (each.name.ends_with('/') || !each.name.starts_with(query.at("prefix"))) continue;
    each.remote = std::make_shared<Download>(client_, working_folder_, each);
    found.push_back(std::move(each));
  }
  return is_truncated ? std::optional(token) : std::nullopt;
}

std::vector<FileInfo> Bucket::list(std::string_view prefix) const {
  std::map<std::string, std::string> query{{"list-type", "2"}, {"prefix", std::string(prefix)}};
  std::vector<FileInfo> found;
  while (const std::optional<std::string> next = list_page(query, found)) query["continuation-token"] = *next;
  // Not every server lists in order, and a key must not come twice.
  std::ranges::sort(found, {}, &FileInfo::name);
  const auto repeats = std::ranges::unique(found, {}, &FileInfo::name);
  found.erase(repeats.begin(), repeats.end());
  return found;
}

std::optional<FileInfo> Bucket::find(std::string_view name) const {
  std::vector<FileInfo> found;
  // A key comes before every longer one that it begins.
  list_page({{"list-type", "2"}, {"max-keys", "1"}, {"prefix", std::string(name)}}, found);
  return !found.empty() && found.front().name == name ? std::optional(found.front()) : std::nullopt;
}

void Bucket::adopt(const std::filesystem::path& file, std::string_view name) const {
  const File source(file, File::Mode::Read);
  if (source.size() > kUploadPartBytes) return upload_in_parts(file, std::string(name), source.size());
  client_->send({.method = "PUT", .key = std::string(name), .body = source.read_all()});
}

void Bucket::upload_in_parts(const std::filesystem::path& file, const std::string& key, std::uintmax_t size) const {
  std::string id;
  net::visit_xml(client_->send({.method = "POST", .key = key, .query = {{"uploads", ""}}}).body,
                 [&](std::string_view path, std::string& text) {
                   if (path == "UploadId") id = text;
                 });
  if (id.empty()) throw odd_reply(*client_);
  const std::uintmax_t part_size = std::max(kUploadPartBytes, (size / kMostUploadParts) + 1);
  try {
    std::ifstream source(file, std::ios::binary);
    std::string part;
    std::string manifest = "<CompleteMultipartUpload>";
    for (std::uintmax_t number = 1, sent = 0; sent < size; ++number, sent += part.size()) {
      part.resize(std::min(part_size, size - sent));
      if (!source.read(part.data(), std::ssize(part)))
        throw Error(errc::kResource, fmt::format("Cannot read what is to be written to '{}'.", key));
      net::Reply reply = client_->send({.method = "PUT",
                                        .key = key,
                                        .query = {{"partNumber", std::to_string(number)}, {"uploadId", id}},
                                        .body = part});
      manifest += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>\"{}\"</ETag></Part>", number,
                              bare_etag(reply.headers["etag"]));
    }
    manifest += "</CompleteMultipartUpload>";
    client_->send({.method = "POST", .key = key, .query = {{"uploadId", id}}, .body = manifest});
  } catch (const std::exception&) {
    // The parts of an unfinished upload would be stored, and charged for, unseen.
    client_->send_to_clean_up({.method = "DELETE", .key = key, .query = {{"uploadId", id}}});
    throw;
  }
}

void Bucket::remove(std::string_view name) const { client_->send({.method = "DELETE", .key = std::string(name)}); }

}  // namespace firn::files
