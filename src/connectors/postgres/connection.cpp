#include "connectors/postgres/connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/join.h"
#include "base/scoped.h"
#include "base/strings.h"
#include "connectors/postgres/printer.h"

namespace firn::connectors::postgres {

namespace {

using std::chrono::milliseconds;
using OwnedResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

/// A cancellation is noticed within this time.
constexpr milliseconds kSlice{50};
constexpr std::chrono::seconds kLongestConnect{10};

/// A password does not cross a network in the clear unless the user says so.
std::string default_ssl_mode(const catalog::Endpoint& endpoint) {
  if (!endpoint.option("CA_FILE").empty()) return "verify-full";
  const std::string host = endpoint.option("HOST");
  const bool is_local = host == "localhost" || host == "127.0.0.1" || host == "::1" || host.starts_with('/');
  return is_local ? "prefer" : "require";
}

std::string one_line(std::string_view message) {
  return join_text(split_text(trimmed(message), "\n"), " ", [](std::string_view line) { return trimmed(line); });
}

/// The error's detail is left out, since it may quote rows.
ServerError server_error(const PGresult* result) {
  const auto field = [&](int name) {
    const char* text = PQresultErrorField(result, name);
    return std::string(text != nullptr ? text : "");
  };
  const std::string primary = field(PG_DIAG_MESSAGE_PRIMARY);
  const std::string hint = field(PG_DIAG_MESSAGE_HINT);
  return {fmt::format("PostgreSQL: {}{}{}", primary.empty() ? one_line(PQresultErrorMessage(result)) : primary,
                      hint.empty() ? "" : ". ", hint),
          field(PG_DIAG_SQLSTATE)};
}

Answer answer_of(PGresult* result) {
  Answer answer{.count = std::strtoll(PQcmdTuples(result), nullptr, 10)};
  for (int row = 0; row < PQntuples(result); ++row) {
    std::vector<std::string>& cells = answer.rows.emplace_back();
    for (int column = 0; column < PQnfields(result); ++column) cells.emplace_back(PQgetvalue(result, row, column));
  }
  return answer;
}

}  // namespace

void ignore_environment() {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfoParse("", nullptr),
                                                                             PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->envvar != nullptr) unsetenv(option->envvar);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  }
}

void Connection::Release::operator()(pg_conn* connection) const { PQfinish(connection); }

void Connection::Release::operator()(char* memory) const { PQfreemem(memory); }

Connection::Connection(const Login& login, Use use, std::stop_token stop) : stop_(std::move(stop)) {
  connect(login, use);
  PQsetnonblocking(connection_.get(), 1);
  PQsetNoticeProcessor(connection_.get(), [](void* /*data*/, const char* /*notice*/) {}, nullptr);
  const Scoped while_connecting(patience_, std::optional(kLongestConnect));
  run(print_session_settings());
}

void Connection::connect(const Login& login, Use use) {
  const catalog::Endpoint& endpoint = login.endpoint;
  const std::map<std::string, std::string> settings{
      {"host", endpoint.option("HOST")},
      {"port", endpoint.option("PORT", "5432")},
      {"dbname", endpoint.option("DATABASE")},
      {"user", login.user},
      {"password", login.password},
      // The passwords and the certificate of whoever runs Firn are not the connector's.
      {"sslcert", "/nonexistent"},
      {"passfile", "/nonexistent"},
      {"sslmode", endpoint.option("SSL_MODE", default_ssl_mode(endpoint))},
      {"sslrootcert", endpoint.option("CA_FILE")},
      {"gssencmode", "disable"},
      {"replication", use == Use::Replication ? "database" : "false"},
      {"application_name", "firn"},
      {"client_encoding", "UTF8"},
      {"keepalives_idle", "10"},
      {"keepalives_interval", "5"},
      {"keepalives_count", "4"}};
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : settings) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  connection_.reset(PQconnectStartParams(names.data(), values.data(), 0));
  if (PQstatus(connection_.get()) == CONNECTION_BAD) throw broken();
  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK; step = PQconnectPoll(connection_.get())) {
    if (step == PGRES_POLLING_FAILED) throw broken();
    if (await(step == PGRES_POLLING_READING ? POLLIN : POLLOUT, kLongestConnect)) continue;
    throw Error(errc::kConnectorFailed, fmt::format("PostgreSQL at {}:{} did not answer within {} seconds.",
                                                    settings.at("host"), settings.at("port"), kLongestConnect.count()));
  }
}

Error Connection::broken() const {
  const std::string message = one_line(PQerrorMessage(connection_.get()));
  const bool lacks_tls = message.find("SSL was required") != std::string::npos;
  return {errc::kConnectorFailed,
          fmt::format("PostgreSQL: {}{}", message,
                      lacks_tls ? ". On a network that you trust, set SSL_MODE = DISABLE." : "")};
}

int Connection::server_version() const { return PQserverVersion(connection_.get()); }

bool Connection::await(short events, milliseconds patience) const {
  pollfd socket{PQsocket(connection_.get()), events, 0};
  for (milliseconds left = patience;; left -= kSlice) {
    if (stop_.stop_requested()) throw cancelled_error();
    if (::poll(&socket, 1, static_cast<int>(std::min(left, kSlice).count())) > 0) return true;
    if (left <= kSlice) return false;
  }
}

void Connection::receive(milliseconds patience) {
  if (patience.count() > 0) await(POLLIN, patience);
  if (PQconsumeInput(connection_.get()) == 0) throw broken();
}

void Connection::flush() {
  for (int left = PQflush(connection_.get()); left != 0; left = PQflush(connection_.get())) {
    if (left < 0) throw broken();
    await(POLLIN | POLLOUT, kSlice);
    receive({});
  }
}

Answer Connection::finish() {
  Answer answer;
  std::optional<ServerError> failure;
  const auto start = std::chrono::steady_clock::now();
  for (is_copying_ = false; !is_copying_;) {
    while (PQisBusy(connection_.get()) != 0) {
      if (patience_ && std::chrono::steady_clock::now() - start > *patience_)
        throw Error(errc::kConnectorFailed,
                    fmt::format("PostgreSQL did not answer within {} seconds.", patience_->count()));
      try {
        receive(kSlice);
      } catch (const Error&) {
        // The server's own last words say more than that the connection has closed.
        if (failure && !stop_.stop_requested()) throw Error(*failure);
        throw;
      }
    }
    const OwnedResult result(PQgetResult(connection_.get()), PQclear);
    if (!result) break;
    const ExecStatusType status = PQresultStatus(result.get());
    is_copying_ = status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
    if (status == PGRES_FATAL_ERROR && !failure) failure = server_error(result.get());
    answer = answer_of(result.get());
  }
  if (failure) throw ServerError(*failure);
  return answer;
}

Answer Connection::run(const Command& command) {
  std::vector<const char*> values;
  for (const std::string& parameter : command.parameters) values.push_back(parameter.c_str());
  const int is_sent = values.empty()
                          ? PQsendQuery(connection_.get(), command.sql.c_str())
                          : PQsendQueryParams(connection_.get(), command.sql.c_str(), static_cast<int>(values.size()),
                                              nullptr, values.data(), nullptr, nullptr, 0);
  if (is_sent == 0) throw broken();
  flush();
  return finish();
}

std::optional<std::string_view> Connection::read_copy(milliseconds patience) {
  // The first attempt takes what has been received, and the second what the socket or TLS holds.
  for (const milliseconds wait : {milliseconds(0), patience, milliseconds(-1)}) {
    char* data = nullptr;
    const int size = PQgetCopyData(connection_.get(), &data, 1);
    message_.reset(data);
    if (size > 0) return std::string_view(data, size);
    if (size < -1) throw broken();
    if (size == -1) finish();
    if (size == -1 || wait.count() < 0) break;
    if (stop_.stop_requested()) throw cancelled_error();
    receive(wait);
  }
  return std::nullopt;
}

void Connection::write_copy(std::string_view data) {
  if (PQputCopyData(connection_.get(), data.data(), static_cast<int>(data.size())) != 1) throw broken();
  flush();
}

void Connection::end_copy() {
  if (PQputCopyEnd(connection_.get(), nullptr) != 1) throw broken();
  flush();
  finish();
}

}  // namespace firn::connectors::postgres
