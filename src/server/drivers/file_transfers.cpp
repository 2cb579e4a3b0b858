// Drivers are told that a stage is in Google Cloud Storage, since for that alone they take ready-made URLs.
#include "server/drivers/file_transfers.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <fstream>

#include "base/strings.h"
#include "base/words.h"
#include "files/folder.h"
#include "files/text_file.h"
#include "files/writer.h"
#include "server/http/exposure.h"
#include "server/sessions/file_routes.h"
#include "types/decimal.h"

namespace firn::server {
namespace {

constexpr std::chrono::hours kUrlLife{6};
constexpr std::size_t kMostFileBytes = std::size_t{5} << 30U;
/// Drivers repeat the statement after 400, and the request after 403 or 500.
constexpr int kUnusable = 422;
/// Version 5 of the Python connector reports this as a skipped file. The other drivers fail the PUT.
constexpr int kNameTaken = 412;
/// This stands in a URL in place of a file's number, when the file's name follows.
constexpr std::string_view kNamed = "named";

bool is_upload(const Outcome& outcome) { return outcome.result->verb == execution::Verb::Put; }

bool has_token(FileRoute route) { return route == FileRoute::Token || route == FileRoute::TokenOrUrl; }

/// Returns the signature that grants access to one file of one statement or, as a token, to the folder of one PUT.
std::string signature(const Query& query, std::size_t file) {
  const std::string number = std::to_string(file);
  std::string digest(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  if (HMAC(EVP_sha256(), query.key.data(), static_cast<int>(query.key.size()),
           reinterpret_cast<const unsigned char*>(number.data()), number.size(),
           reinterpret_cast<unsigned char*>(digest.data()), &size) == nullptr) {
    throw Error(errc::kResource, "This system lacks SHA-256.");
  }
  return hex_encode(digest.substr(0, size));
}

/// What a URL gives access to.
struct Permit {
  OutcomeRef outcome;
  std::size_t file = 0;
  /// This is set if the driver made the URL from the name that its file is to have.
  std::optional<std::string> name;

  [[nodiscard]] const execution::Transfer& transfer() const { return *outcome->result->transfer; }
  [[nodiscard]] files::Folder folder() const { return files::Folder(transfer().folder); }
};

Permit permit_of(const Queries& queries, const HttpRequest& request) {
  const auto parts = split_text(std::string_view(request.path).substr(kFilesPath.size()), "/");
  const bool is_named = parts.size() == 3 && parts[1] == kNamed;
  const QueryRef query = parts.size() == 2 || is_named ? queries.find(std::string(parts[0])) : nullptr;
  const auto file = static_cast<std::size_t>(query && !is_named ? parse_digits(parts[1], 0).value_or(-1) : 0);
  const bool is_signed =
      query && (is_named ? same_secret("Bearer " + signature(*query, file), request.header("authorization"))
                         : same_secret(signature(*query, file), request.parameter("signature")));
  const OutcomeRef outcome = is_signed ? query->wait() : nullptr;
  if (!outcome || !outcome->result || !outcome->result->transfer || (is_named && !has_token(outcome->encoding.files)) ||
      file >= (is_upload(*outcome) ? 1 : outcome->result->transfer->files.size()) ||
      std::chrono::system_clock::now() > outcome->end + kUrlLife) {
    throw Refusal(404, "There is no such file, or its URL has expired.");
  }
  return {outcome, file, is_named ? std::optional<std::string>(parts[2]) : std::nullopt};
}

/// A driver expands wildcards, and then repeats the PUT for each file with the name that it is to have in the stage.
std::string upload_name(const Permit& permit) {
  const std::string& path = permit.name ? *permit.name : permit.transfer().local;
  // Go's driver leaves the pattern, up to its last wildcard, in front of the name.
  const bool follows_pattern = permit.outcome->encoding.files == FileRoute::UrlAfterPattern;
  std::string name = path.substr(path.find_last_of(follows_pattern ? "/\\*?" : "/\\") + 1);
  if (name.empty() || name == "." || name == ".." || name.find('\0') != std::string::npos ||
      name.find_first_of(follows_pattern ? "[]" : "*?") != std::string::npos) {
    throw Refusal(kUnusable, "The PUT statement does not give the name of one file.");
  }
  return name;
}

/// Gzipped files are compared as they inflate, since a driver's gzip header may have the time in it.
bool has_same_content(const std::filesystem::path& one, const std::filesystem::path& other) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 18U;
  try {
    files::ByteFile first(one);
    files::ByteFile second(other);
    if (first.compression() != second.compression()) return false;
    for (;;) {
      const std::string piece = first.read(kPieceBytes);
      if (piece != second.read(kPieceBytes)) return false;
      if (piece.empty()) return true;
    }
  } catch (const Error&) {
    return false;
  }
}

/// A file that is being uploaded. It enters the stage only once it is whole.
class Upload final : public BodySink {
 public:
  Upload(Permit permit, const std::filesystem::path& working_folder)
      : permit_(std::move(permit)), name_(upload_name(permit_)), working_(working_folder), file_(working_.path()) {}

  void write(std::string_view bytes) override {
    start_ += bytes.substr(0, kGzipMark.size() - start_.size());
    file_.write(bytes);
  }

  void finish() override {
    file_.close();
    const execution::Transfer& transfer = permit_.transfer();
    // This driver does not repeat the PUT, so the statement lacks the suffix that compression adds.
    if (permit_.outcome->encoding.files == FileRoute::SingleUrl && start_ == kGzipMark && may_compress(transfer, name_))
      name_ += ".gz";
    const std::optional<files::FileInfo> kept = move_into_stage();
    if (kept && !has_same_content(kept->path, working_.path())) {
      throw Refusal(kNameTaken, "The stage has a different file of this name. OVERWRITE = TRUE replaces it.");
    }
  }

 private:
  static constexpr std::string_view kGzipMark = "\x1F\x8B";

  /// Moves the file into the stage. If a file of that name may not be overwritten, it returns that file instead.
  std::optional<files::FileInfo> move_into_stage() {
    static std::mutex moving;
    const std::scoped_lock lock(moving);
    std::optional<files::FileInfo> kept = permit_.transfer().overwrite ? std::nullopt : permit_.folder().find(name_);
    if (!kept) permit_.folder().adopt(working_.path(), name_);
    return kept;
  }

  Permit permit_;
  std::string name_, start_;
  files::WorkingFile working_;
  files::OutputFile file_;
};

HttpResponse download(const Permit& permit) {
  const std::optional<files::FileInfo> file = permit.folder().find(permit.transfer().files[permit.file]);
  auto content = std::make_shared<std::ifstream>();
  if (file) content->open(file->path, std::ios::binary | std::ios::ate);
  if (!content->is_open()) throw Refusal(404, "The file is no longer in the stage.");
  // The size is taken from the open file, since another file may have taken its name.
  const auto size = static_cast<std::size_t>(content->tellg());
  content->seekg(0);
  return {.content_type = "application/octet-stream", .stream = std::move(content), .stream_bytes = size};
}

/// Answers a driver's question whether the stage has the file that it is about to upload.
HttpResponse probe(const Permit& permit) {
  // With a ready-made URL, Node's driver goes on only after 404, and has no way to skip the file.
  const bool found = permit.name && permit.folder().find(upload_name(permit));
  return {.status = found ? 200 : 404, .body = "{}"};
}

}  // namespace

json::Members stage_members(const Query& query, const Outcome& outcome, const HttpRequest& request) {
  const execution::Transfer& transfer = *outcome.result->transfer;
  const FileRoute route = outcome.encoding.files;
  json::Members stage{{"path", json::string("")}, {"isClientSideEncrypted", "false"}};
  const auto url = [&](std::size_t file) {
    return json::string(
        fmt::format("{}{}{}/{}?signature={}", base_url(request), kFilesPath, query.id, file, signature(query, file)));
  };
  if (has_token(route)) {
    if (route == FileRoute::TokenOrUrl) stage.emplace_back("presignedUrl", url(0));
    stage.insert(stage.end(),
                 {{"creds", json::object({{"GCS_ACCESS_TOKEN", json::string(signature(query, 0))}})},
                  {"locationType", json::string("GCS")},
                  {"location", json::string(fmt::format("{}{}/{}/", kFilesPath.substr(1), query.id, kNamed))},
                  {"region", json::string("")},
                  {"endPoint", json::string(base_url(request))}});
    return {{"stageInfo", json::object(std::move(stage))}, {"parallel", "4"}};
  }
  // With a token, version 4 of the Python connector does not repeat the PUT. It sends the token nowhere.
  stage.emplace_back("creds", route == FileRoute::SingleUrl ? R"({"GCS_ACCESS_TOKEN":"unused"})" : "{}");
  if (route == FileRoute::SharedDisk) {
    stage.insert(stage.end(),
                 {{"locationType", json::string("LOCAL_FS")},
                  {"location", json::string(transfer.folder + (transfer.folder.ends_with('/') ? "" : "/"))}});
    return {{"stageInfo", json::object(std::move(stage))}, {"parallel", "4"}};
  }
  stage.insert(stage.end(), {{"locationType", json::string("GCS")},
                             {"location", json::string("firn/")},
                             {"region", json::string("")},
                             // A driver turns to this endpoint if it is left without a URL. The default is Google's.
                             {"endPoint", json::string(request.header("host"))},
                             {"useVirtualUrl", json::boolean(route == FileRoute::UrlWithoutGoogle)}});
  if (is_upload(outcome)) stage.emplace_back("presignedUrl", url(0));
  std::vector<std::string> urls;
  for (std::size_t i = 0; i < transfer.files.size(); ++i) urls.push_back(url(i));
  // With more than one thread, Go's driver would download a file in ranges.
  return {{"stageInfo", json::object(std::move(stage))},
          {"presignedUrls", json::array(urls)},
          {"parallel", is_upload(outcome) ? "4" : "1"}};
}

std::size_t admit_file(const Queries& queries, const std::filesystem::path& working_folder, HttpRequest& head) {
  Permit permit = permit_of(queries, head);
  if (!is_upload(*permit.outcome) || head.method != "PUT") return 0;
  head.sink = std::make_shared<Upload>(std::move(permit), working_folder);
  return kMostFileBytes;
}

HttpResponse serve_file(const Queries& queries, const HttpRequest& request) {
  if (!request.sink) {
    const Permit permit = permit_of(queries, request);
    if (!is_one_of(request.method, "GET HEAD")) throw Refusal(kUnusable, "This URL is not for that method.");
    return is_upload(*permit.outcome) ? probe(permit) : download(permit);
  }
  request.sink->finish();
  return {.body = "{}"};
}

}  // namespace firn::server
