#include "server/server.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "access/authentication.h"
#include "base/pause.h"
#include "server/console/console.h"
#include "server/drivers/driver_protocol.h"
#include "server/drivers/file_transfers.h"
#include "server/drivers/sql_api.h"
#include "server/http/exposure.h"
#include "server/http/listener.h"
#include "server/http/log.h"
#include "server/http/request_body.h"
#include "server/metrics.h"
#include "server/sessions/services.h"
#include "server/tail_route.h"
#include "session/instance.h"

namespace firn::server {
namespace {

constexpr std::size_t kMostBodyBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostBytesFromStrangers = std::size_t{1} << 20U;

std::string machine_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

/// The command line, Prometheus and the readers of a tail log in, and are refused, as a client of the SQL API is.
bool is_sql_api(const HttpRequest& request) {
  return request.path.starts_with(kSqlApiPath) || request.path == kCommandPath || request.path == kMetricsPath ||
         request.path == kTailPath;
}

}  // namespace

class Server::Parts final : public Routes {
 public:
  Parts(session::Instance& instance, const ServerOptions& options, const std::string& address)
      : on_loopback_(is_loopback(address)),
        host_names_(options.host_names),
        serve_command_(options.serve_command),
        services_{instance, {instance, on_loopback_}, Connections(std::chrono::seconds(options.session_timeout)), {}} {
    const bool secure = !options.tls_certificate.empty();
    check_exposure({address, access::requires_login(*instance.store().catalog()), secure, options.tls_waived});
    if (!on_loopback_) host_names_.push_back(machine_name());
    net::TlsContext tls = secure ? net::load_tls(options.tls_certificate, options.tls_key) : nullptr;
    net::Descriptor socket = net::listen_on(address, options.port);
    url_ = fmt::format("{}://{}:{}", secure ? "https" : "http",
                       address.find(':') == std::string::npos ? address : '[' + address + ']', net::port_of(socket));
    janitor_ = std::jthread([this](const std::stop_token& stop) { keep_tidy(stop); });
    listener_.emplace(std::move(socket), std::move(tls), *this, std::chrono::seconds(options.request_timeout));
  }

  ~Parts() override {
    services_.closing.request_stop();
    services_.logins.stop();
    services_.queries.stop();
  }
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] bool is_open() const { return services_.logins.is_open(); }

  std::size_t admit(HttpRequest& head) override {
    check_host_and_origin(head, on_loopback_, host_names_);
    const std::filesystem::path working = services_.instance.store().stage_folders().working();
    if (head.path.starts_with(kFilesPath)) return admit_file(services_.queries, working, head);
    if (head.path == kMetricsPath && is_open()) return 0;
    // A browser's EventSource sends no such header, and an open server accepts any token.
    if (head.path == kTailPath && is_open()) head.headers.emplace("authorization", "Bearer anyone");
    if (is_sql_api(head)) {
      head.identity = sql_api_identity(services_, head);
      return head.path == kSqlApiPath ? admit_statement(head, working) : kMostBodyBytes;
    }
    const bool known = services_.connections.find(session_token(head.header("authorization"))).connection != nullptr;
    if (known && head.path == kQueryPath) return admit_statement(head, working);
    return known ? kMostBodyBytes : kMostBytesFromStrangers;
  }

  HttpResponse serve(const HttpRequest& request) override {
    if (request.path == "/health") return {.body = R"({"status":"ok"})"};
    if (request.path == kMetricsPath) return serve_metrics(services_, request);
    if (request.path == kTailPath) return serve_tail(services_, request);
    if (std::optional<HttpResponse> page = serve_console(services_, request)) return *std::move(page);
    if (request.path == kCommandPath && serve_command_) return serve_command_(request);
    if (request.path.starts_with(kFilesPath)) return serve_file(services_.queries, request);
    return is_sql_api(request) ? serve_sql_api(services_, request) : serve_driver(services_, request);
  }

  HttpResponse refuse(const HttpRequest& request, const Refusal& refusal) override {
    log_line(fmt::format("request from {} refused: {} {}", request.peer, refusal.status, refusal.what()));
    return is_sql_api(request) ? refuse_sql_api(refusal) : refuse_driver(refusal);
  }

 private:
  void keep_tidy(const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kInterval{500};
    while (pause(kInterval, stop)) {
      if (const std::size_t count = services_.connections.remove_idle())
        log_line(fmt::format("idle sessions ended: {}", count));
      for (const ConnectionRef& connection : services_.connections.all()) {
        if (!services_.is_live(*connection)) services_.end_session(*connection);
      }
      services_.queries.forget_old();
    }
  }

  bool on_loopback_;
  std::vector<std::string> host_names_;
  std::function<HttpResponse(const HttpRequest&)> serve_command_;
  std::string url_;
  Services services_;
  std::jthread janitor_;
  std::optional<Listener> listener_;
};

Server::Server(session::Instance& instance, const ServerOptions& options)
    : parts_(std::make_unique<Parts>(instance, options, options.host == "localhost" ? "127.0.0.1" : options.host)) {}

Server::~Server() = default;

std::string Server::url() const { return parts_->url(); }
bool Server::is_open() const { return parts_->is_open(); }

}  // namespace firn::server
