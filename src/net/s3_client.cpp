#include "net/s3_client.h"

#include <expat.h>
#include <fmt/format.h>
#include <openssl/sha.h>
#include <re2/re2.h>

#include <limits>
#include <utility>

#include "base/pause.h"
#include "base/strings.h"
#include "base/words.h"

namespace firn::net {
namespace {

constexpr int kS3Attempts = 6;
constexpr std::chrono::milliseconds kFirstS3Pause{100};
constexpr std::chrono::seconds kS3Patience{30};
constexpr std::chrono::seconds kCleanUpPatience{2};

/// Escapes all but the unreserved characters, which is the form that S3 signs.
std::string uri_escaped(std::string_view text, bool keeps_slashes) {
  std::string escaped;
  for (const char c : text) {
    if (is_ascii_letter(c) || is_ascii_digit(c) || std::string_view("-._~").find(c) != std::string_view::npos ||
        (c == '/' && keeps_slashes)) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

std::string sha256_hex(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return ascii_lower(hex_encode(digest));
}

/// What a reply says of a failure.
struct S3Fault {
  std::string code, message, region;
  bool is_transient = false;
};

std::optional<S3Fault> fault_in(const Reply& reply, std::string_view method) {
  const bool succeeded = reply.status / 100 == 2;
  // The completion of an upload can fail after its status has been sent.
  if (succeeded && method != "POST") return std::nullopt;
  S3Fault fault;
  const std::string root = visit_xml(reply.body, [&](std::string_view path, std::string& text) {
    if (path == "Code") fault.code = text;
    if (path == "Message") fault.message = text;
    if (path == "Region") fault.region = text;
  });
  if (succeeded && root != "Error") return std::nullopt;
  if (const auto named = reply.headers.find("x-amz-bucket-region"); named != reply.headers.end())
    fault.region = named->second;
  fault.is_transient = (reply.status >= 500 && reply.status != 501) || reply.status == 408 || reply.status == 429 ||
                       is_one_of(fault.code, "InternalError RequestTimeout SlowDown");
  return fault;
}

}  // namespace

bool is_region_name(const std::string& text) {
  static const RE2 kRegion("[A-Za-z0-9_-]{1,63}");
  return RE2::FullMatch(text, kRegion);
}

std::string visit_xml(std::string_view xml, const std::function<void(std::string_view, std::string&)>& visit) {
  // The elements are gathered first, since an exception from `visit` could not cross the C library.
  struct Walk {
    std::string path, text, root;
    std::vector<std::pair<std::string, std::string>> elements;
  } walk;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XML_SetUserData(parser.get(), &walk);
  XML_SetElementHandler(
      parser.get(),
      [](void* data, const char* name, const char** /*attributes*/) {
        Walk& self = *static_cast<Walk*>(data);
        self.text.clear();
        if (self.root.empty()) {
          self.root = name;
        } else {
          self.path.append("/").append(name);
        }
      },
      [](void* data, const char* /*name*/) {
        Walk& self = *static_cast<Walk*>(data);
        if (self.path.empty()) return;
        self.elements.emplace_back(self.path.substr(1), std::exchange(self.text, {}));
        self.path.resize(self.path.rfind('/'));
      });
  XML_SetCharacterDataHandler(parser.get(), [](void* data, const char* text, int size) {
    static_cast<Walk*>(data)->text.append(text, static_cast<std::size_t>(size));
  });
  xml = trimmed(xml);
  if (xml.size() > std::numeric_limits<int>::max() ||
      XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1) != XML_STATUS_OK)
    return "";
  for (auto& [path, text] : walk.elements) visit(path, text);
  return walk.root;
}

S3Client::S3Client(S3Address address, std::string label, std::stop_token stop)
    : address_(std::move(address)), label_(std::move(label)), stop_(std::move(stop)), region_(address_.region) {}

Url S3Client::url_of(const S3Request& request, const std::string& region) const {
  // Amazon's certificates cover a bucket's name in the host's only if it has no dot.
  const bool in_host =
      !address_.endpoint && address_.bucket.find_first_of("._ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos;
  const std::string amazon = fmt::format("{}s3.{}.{}", in_host ? address_.bucket + '.' : "", region, address_.domain);
  Url url = address_.endpoint.value_or(Url{true, amazon, amazon, "443"});
  if (url.target.ends_with('/')) url.target.pop_back();
  if (!in_host) url.target += '/' + address_.bucket;
  if (in_host || !request.key.empty()) url.target += '/' + uri_escaped(request.key, true);
  char separator = '?';
  for (const auto& [name, value] : request.query)
    url.target += fmt::format("{}{}={}", std::exchange(separator, '&'), name, uri_escaped(value, false));
  return url;
}

Reply S3Client::send_once(HttpClient& client, const S3Request& request, const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  const std::string region = region_;
  lock.unlock();
  RequestOptions options = request.options;
  options.is_repeatable = true;
  options.headers.emplace_back("Content-Type: application/octet-stream");
  if (!address_.key_id.empty()) {
    options.signing = AwsSigning{address_.key_id, address_.secret_key, region, "s3"};
    options.headers.push_back("x-amz-content-sha256: " + sha256_hex(request.body));
    if (!address_.token.empty()) options.headers.push_back("x-amz-security-token: " + address_.token);
  }
  return client.send(request.method, url_of(request, region), request.body, stop, options);
}

Reply S3Client::send_pooled(const S3Request& request) const {
  std::unique_ptr<HttpClient> client;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    client = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!client) client = std::make_unique<HttpClient>("", kS3Patience);
  Reply reply = send_once(*client, request, stop_);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(client));
  return reply;
}

bool S3Client::learn_region(const std::string& region) const {
  const std::scoped_lock lock(mutex_);
  return is_region_name(region) && std::exchange(region_, region) != region;
}

Reply S3Client::send(S3Request request, const std::function<void(S3Request&)>& prepare) const {
  const std::string subject = fmt::format("'{}{}'", label_, request.key);
  std::string why;
  for (int attempt = 0; attempt < kS3Attempts; ++attempt) {
    if (!why.empty() && !pause(kFirstS3Pause * (1 << (attempt - 1)), stop_)) throw cancelled_error();
    if (prepare) prepare(request);
    Reply reply;
    try {
      reply = send_pooled(request);
    } catch (const NoReply& failure) {
      why = failure.what();
      continue;
    }
    const std::optional<S3Fault> fault = fault_in(reply, request.method);
    if (!fault) return reply;
    if (learn_region(fault->region) && attempt + 1 < kS3Attempts) continue;
    constexpr std::size_t kLongestMessage = 300;
    // Some refusals of a key quote it.
    const bool may_quote = is_one_of(fault->code, "InvalidAccessKeyId InvalidToken AuthorizationHeaderMalformed");
    why = fmt::format("Status {} {}", reply.status, utf8::prefix(fault->code, kLongestMessage));
    why = fmt::format("{}. {}", trimmed(why), may_quote ? "" : utf8::prefix(fault->message, kLongestMessage));
    if (reply.status / 100 == 3) why += " Firn follows no redirect, so check the stage's ENDPOINT and REGION.";
    if (!fault->is_transient)
      throw S3Refusal(fmt::format("The request for {} was refused: {}", subject, trimmed(why)), fault->code);
  }
  throw Error(errc::kResource,
              fmt::format("Cannot reach {}, after {} attempts: {}", subject, kS3Attempts, trimmed(why)));
}

void S3Client::send_to_clean_up(const S3Request& request) const noexcept {
  try {
    HttpClient client("", kCleanUpPatience);
    send_once(client, request, {});
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace firn::net
