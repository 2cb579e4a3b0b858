#include "net/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <openssl/x509.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <system_error>

#include "base/strings.h"

namespace firn::net {
namespace {

constexpr std::size_t kMostBodyBytes = std::size_t{1} << 30U;
constexpr std::chrono::seconds kLongestConnect{5};
constexpr int kPollMilliseconds = 100;

template <class Handle, auto Free>
using Owned = std::unique_ptr<Handle, std::integral_constant<decltype(Free), Free>>;

/// Throws if libcurl refuses the option, since most of them limit what a request may do.
template <class Value>
void set_option(CURL* easy, CURLoption option, Value value) {
  if (const CURLcode code = curl_easy_setopt(easy, option, value); code != CURLE_OK)
    throw Error(errc::kResource, fmt::format("Cannot set up an HTTP request: {}.", curl_easy_strerror(code)));
}

template <class Value>
Value info_of(CURL* easy, CURLINFO info) {
  Value value{};
  curl_easy_getinfo(easy, info, &value);
  return value;
}

/// Where the body of a reply goes.
struct Receiver {
  CURL* easy;
  const RequestOptions& options;
  std::string& body;
  std::exception_ptr failure;

  static std::size_t take(char* bytes, std::size_t /*one*/, std::size_t size, void* receiver) noexcept {
    Receiver& self = *static_cast<Receiver*>(receiver);
    try {
      const auto status = static_cast<int>(info_of<long>(self.easy, CURLINFO_RESPONSE_CODE));
      if (self.options.sink && status / 100 == 2) {
        self.options.sink(status, {bytes, size});
      } else if (self.body.size() + size > kMostBodyBytes) {
        return 0;
      } else {
        self.body.append(bytes, size);
      }
    } catch (const std::exception&) {
      self.failure = std::current_exception();
      return 0;  // An exception cannot cross the C library, and this fails the transfer.
    }
    return size;
  }
};

using HeaderList = Owned<curl_slist, curl_slist_free_all>;

void add_header(HeaderList& headers, const std::string& line) {
  curl_slist* list = curl_slist_append(headers.get(), line.c_str());
  if (list == nullptr) throw std::bad_alloc();
  if (!headers) headers.reset(list);
}

void set_signing(CURL* easy, const std::optional<AwsSigning>& signing) {
  const std::string scope = signing ? fmt::format("aws:amz:{}:{}", signing->region, signing->service) : "";
  set_option(easy, CURLOPT_AWS_SIGV4, signing ? scope.c_str() : nullptr);
  set_option(easy, CURLOPT_USERNAME, signing ? signing->key_id.c_str() : nullptr);
  set_option(easy, CURLOPT_PASSWORD, signing ? signing->secret_key.c_str() : nullptr);
}

}  // namespace

std::optional<Url> Url::parse(const std::string& text) {
  static const RE2 kForm(R"((https?)://((?:([\w.-]+)|\[([[:xdigit:]:.]+)\])(?::(\d{1,5}))?)(/[!-~]*)?)");
  Url url;
  std::string scheme;
  std::string bracketed;
  if (!RE2::FullMatch(text, kForm, &scheme, &url.authority, &url.host, &bracketed, &url.port, &url.target))
    return std::nullopt;
  url.secure = scheme == "https";
  url.host += bracketed;
  if (url.port.empty()) url.port = url.secure ? "443" : "80";
  return url;
}

struct HttpClient::Handles {
  std::vector<std::string> common_headers;
  HeaderList headers;
  /// The multi handle keeps the open connection, and unlike curl_easy_perform it can be woken to cancel.
  Owned<CURLM, curl_multi_cleanup> multi{curl_multi_init()};
  Owned<CURL, curl_easy_cleanup> easy{curl_easy_init()};
};

/// One request in progress. If it is destroyed before the reply is whole, libcurl closes the connection.
class HttpClient::Transfer {
 public:
  explicit Transfer(const Handles& handles) : multi_(handles.multi.get()), easy_(handles.easy.get()) {
    check(curl_multi_add_handle(multi_, easy_));
  }
  ~Transfer() { curl_multi_remove_handle(multi_, easy_); }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  /// Returns libcurl's result. Throws if the transfer is stopped, or no byte moves for as long as `patience`.
  CURLcode finish(std::chrono::seconds patience, const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_); });
    curl_off_t moved = 0;
    for (Deadline deadline = Deadline::max();;) {
      if (stop.stop_requested()) throw cancelled_error();
      int count = 0;
      check(curl_multi_perform(multi_, &count));
      if (const CURLMsg* done = curl_multi_info_read(multi_, &count)) return done->data.result;
      if (const curl_off_t total = bytes_moved(); total != std::exchange(moved, total)) {
        deadline = SteadyClock::now() + patience;
      } else if (SteadyClock::now() > deadline) {
        throw NoReply(fmt::format("It was silent for {} seconds.", patience.count()), true);
      }
      check(curl_multi_poll(multi_, nullptr, 0, kPollMilliseconds, nullptr));
    }
  }

  [[noreturn]] void fail(CURLcode code, const Url& url) const {
    const bool was_sent = info_of<long>(easy_, CURLINFO_REQUEST_SIZE) > 0;
    const auto unreachable = [&](long cause) {
      const std::string text = std::generic_category().message(static_cast<int>(cause));
      return NoReply(fmt::format("Cannot connect to {} port {}: {}.", url.host, url.port, text), was_sent);
    };
    switch (code) {
      case CURLE_COULDNT_RESOLVE_HOST:
        throw NoReply(fmt::format("Cannot find the host '{}'.", url.host), was_sent);
      case CURLE_COULDNT_CONNECT:
        throw unreachable(info_of<long>(easy_, CURLINFO_OS_ERRNO));
      case CURLE_OPERATION_TIMEDOUT:
        throw unreachable(ETIMEDOUT);
      case CURLE_SSL_CONNECT_ERROR:
        throw no_tls_error(url.host);
      case CURLE_SSL_CACERT_BADFILE:
        throw untrusted_error(url.host, "the trusted certificates cannot be read");
      case CURLE_PEER_FAILED_VERIFICATION: {
        // libcurl checks the host's name itself, before it records OpenSSL's verdict on the chain.
        const auto verdict = info_of<long>(easy_, CURLINFO_SSL_VERIFYRESULT);
        throw untrusted_error(url.host, X509_verify_cert_error_string(
                                            verdict > X509_V_ERR_UNSPECIFIED ? verdict : X509_V_ERR_HOSTNAME_MISMATCH));
      }
      case CURLE_UNSUPPORTED_PROTOCOL:
      case CURLE_WEIRD_SERVER_REPLY:
        throw NoReply("Its reply is not HTTP.", true);
      case CURLE_WRITE_ERROR:
        throw NoReply("Its reply is too large.", true);
      default:
        throw NoReply("The connection was lost.", true);
    }
  }

 private:
  static void check(CURLMcode code) {
    if (code != CURLM_OK) throw NoReply(fmt::format("The request failed: {}.", curl_multi_strerror(code)), true);
  }

  /// This is zero until the connection is made, which has a timeout of its own.
  [[nodiscard]] curl_off_t bytes_moved() const {
    return info_of<long>(easy_, CURLINFO_REQUEST_SIZE) + info_of<curl_off_t>(easy_, CURLINFO_SIZE_UPLOAD_T) +
           info_of<long>(easy_, CURLINFO_HEADER_SIZE) + info_of<curl_off_t>(easy_, CURLINFO_SIZE_DOWNLOAD_T);
  }

  CURLM* multi_;
  CURL* easy_;
};

HttpClient::HttpClient(std::string_view headers, std::chrono::seconds patience) : patience_(patience) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kStarted != CURLE_OK) throw Error(errc::kResource, "Cannot start libcurl.");
  handles_ = std::make_unique<Handles>();
  CURL* easy = handles_->easy.get();
  if (easy == nullptr || !handles_->multi) throw std::bad_alloc();
  for (const std::string_view line : split_text(headers, "\r\n")) {
    if (!line.empty()) handles_->common_headers.emplace_back(line);
  }
  set_option(easy, CURLOPT_WRITEFUNCTION, &Receiver::take);
  set_option(easy, CURLOPT_NOSIGNAL, 1L);
  set_option(easy, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set_option(easy, CURLOPT_PATH_AS_IS, 1L);
  set_option(easy, CURLOPT_CONNECTTIMEOUT,
             static_cast<long>(std::clamp(patience, std::chrono::seconds(1), kLongestConnect).count()));
  // An empty proxy overrides the environment's. Redirects are off by default, and a Url has no scheme but HTTP's two.
  set_option(easy, CURLOPT_PROXY, "");
  set_option(easy, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  // libcurl does not read OpenSSL's variables itself.
  if (const char* file = std::getenv("SSL_CERT_FILE"); file != nullptr && *file != '\0')
    set_option(easy, CURLOPT_CAINFO, file);
  if (const char* folder = std::getenv("SSL_CERT_DIR"); folder != nullptr && *folder != '\0')
    set_option(easy, CURLOPT_CAPATH, folder);
}

HttpClient::~HttpClient() = default;

Reply HttpClient::send(std::string_view method, const Url& url, std::string_view body, const std::stop_token& stop,
                       const RequestOptions& options) {
  // OpenSSL may write to a socket that the server has closed.
  if (url.secure) std::ignore = std::signal(SIGPIPE, SIG_IGN);
  CURL* easy = handles_->easy.get();
  Reply reply;
  set_option(easy, CURLOPT_URL,
             fmt::format("{}://{}{}", url.secure ? "https" : "http", url.authority, url.target).c_str());
  Receiver receiver{easy, options, reply.body};
  set_option(easy, CURLOPT_WRITEDATA, &receiver);
  HeaderList headers;
  for (const std::string& line : handles_->common_headers) add_header(headers, line);
  for (const std::string& line : options.headers) add_header(headers, line);
  // This stops libcurl from waiting for permission to send a large body. Version 7.88 would sign it and not send it.
  if (!options.signing) add_header(headers, "Expect:");
  set_option(easy, CURLOPT_HTTPHEADER, headers.get());
  handles_->headers = std::move(headers);
  set_signing(easy, options.signing);
  set_option(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  // Given a null pointer, libcurl would read the body from standard input.
  set_option(easy, CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
  set_option(easy, CURLOPT_CUSTOMREQUEST, std::string(method).c_str());
  // libcurl repeats a request if a reused connection closes without a reply, which could run a statement twice.
  set_option(easy, CURLOPT_FRESH_CONNECT, method == "GET" || options.is_repeatable ? 0L : 1L);

  Transfer transfer(*handles_);
  const CURLcode code = transfer.finish(patience_, stop);
  if (receiver.failure) std::rethrow_exception(receiver.failure);
  if (code != CURLE_OK) transfer.fail(code, url);
  reply.status = static_cast<int>(info_of<long>(easy, CURLINFO_RESPONSE_CODE));
  for (curl_header* header = nullptr; (header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header)) != nullptr;)
    reply.headers[ascii_lower(header->name)] = header->value;
  return reply;
}

}  // namespace firn::net
