#include "engine/trino/client.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <utility>

#include "base/base64.h"
#include "base/pause.h"
#include "base/strings.h"
#include "base/words.h"
#include "net/http_client.h"
#include "types/convert.h"
#include "types/decimal.h"

namespace firn::engine::trino {
namespace {

using namespace std::chrono_literals;
using net::SteadyClock;
using Json = nlohmann::json;

constexpr auto kFirstPause = 50ms;
constexpr auto kLongestPause = 1s;
/// A coordinator that takes no connection is down, and a new statement has nothing to lose by saying so.
constexpr auto kPatienceToStart = 1s;
constexpr auto kPatienceToCancel = 2s;

std::string secret(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string authorization(const Address& address) {
  const std::string password = secret("FIRN_TRINO_PASSWORD");
  const std::string token = secret("FIRN_TRINO_TOKEN");
  if (password.empty() && token.empty()) return "";
  if (!address.tls)
    throw Error(errc::kInvalidValue, "A password or token goes to Trino only over TLS. Add ?tls=true to --engine.");
  if (!password.empty() && !token.empty())
    throw Error(errc::kInvalidValue, "Set $FIRN_TRINO_PASSWORD or $FIRN_TRINO_TOKEN, not both.");
  if (token.find_first_of("\r\n") != std::string::npos)
    throw Error(errc::kInvalidValue, "$FIRN_TRINO_TOKEN has a line break.");
  return fmt::format("Authorization: {}\r\n",
                     token.empty() ? "Basic " + base64_encode(address.user + ':' + password) : "Bearer " + token);
}

Error in_own_words(const std::string& name, bool is_users, const std::string& message, const std::string& query) {
  if (const std::optional<Error> raised = raised_error(message)) return *raised;
  if (name == "DIVISION_BY_ZERO") return {errc::kDivisionByZero, "Division by zero"};
  if (is_one_of(name, "NUMERIC_VALUE_OUT_OF_RANGE INVALID_CAST_ARGUMENT"))
    return {errc::kOutOfRange, fmt::format("Number out of representable range: type FIXED ({})", message)};
  if (is_one_of(name, "INVALID_FUNCTION_ARGUMENT INVALID_WINDOW_FRAME")) return {errc::kInvalidValue, message};
  if (name == "QUERY_TEXT_TOO_LARGE")
    return compilation_error(
        errc::kUnsupported,
        fmt::format("The statement is too long for the Trino cluster's query.max-length. {}.", message));
  if (name == "COMPILER_ERROR" || message.find("CompilationException") != std::string::npos)
    return compilation_error(
        errc::kUnsupported,
        fmt::format("The statement has more columns or longer expressions than Trino can compile (query {}).", query));
  const std::string report = fmt::format("Trino failed the query {} with {}: {}", query, name, message);
  if (name == "NOT_SUPPORTED") return {errc::kUnsupported, report};
  const bool is_about_cluster =
      !is_users ||
      is_one_of(name,
                "USER_CANCELED ADMINISTRATIVELY_KILLED ABANDONED_QUERY PERMISSION_DENIED NOT_FOUND CATALOG_NOT_FOUND "
                "SCHEMA_NOT_FOUND TABLE_NOT_FOUND INVALID_SESSION_PROPERTY QUERY_REJECTED");
  return is_about_cluster ? Error(errc::kResource, report) : internal_error(report);
}

/// Arithmetic can leave the years 0 to 9999, and Trino then writes a sign. The calendar repeats every 400 years.
std::optional<Value> far_time(const std::string& text, const Type& type) {
  constexpr int kCycleYears = 400;
  constexpr Int128 kCycleDays = 146'097;
  constexpr Int128 kNanosPerDay = 86'400'000'000'000;
  std::size_t length = 0;
  const int year = std::stoi(text, &length);
  const int cycles = (year - 2000) / kCycleYears;
  const std::optional<Value> near =
      convert(fmt::format("{}{}", year - (cycles * kCycleYears), text.substr(length)), {Type::varchar(), type});
  if (!near) return std::nullopt;
  return std::get<Int128>(*near) + (cycles * kCycleDays * (type.kind == TypeKind::Date ? 1 : kNanosPerDay));
}

Value value_of(const Json& cell, const Type& type) {
  if (cell.is_null()) return {};
  if (cell.is_boolean()) return cell.get<bool>();
  if (cell.is_number())
    return type.kind == TypeKind::Float ? Value(cell.get<double>() + 0.0) : Value(Int128{cell.get<std::int64_t>()});
  const auto& text = cell.get_ref<const std::string&>();
  if (type.kind == TypeKind::Varchar || type.is_semi_structured()) return text;
  std::optional<Value> value;
  if (type.kind == TypeKind::Binary) {
    value = base64_decode(text);
  } else if ((text.starts_with('+') || text.starts_with('-')) && type.kind != TypeKind::TimestampTz &&
             (type.kind == TypeKind::Date || type.has_time_of_day())) {
    value = far_time(text, {type.kind, kMaxPrecision, type.scale});
  } else {
    value = convert(text,
                    {Type::varchar(),
                     type.kind == TypeKind::TimestampTz ? Type::number() : Type{type.kind, kMaxPrecision, type.scale}});
  }
  if (!value)
    throw Error(errc::kOutOfRange,
                fmt::format("Trino gave the value '{}', which is out of range for {}.", text, to_string(type)));
  return *std::move(value);
}

}  // namespace

class Client::Statement final : public RowStream {
 public:
  Statement(const Client& client, Sql sql, std::vector<Type> types, bool writes)
      : client_(client),
        patience_(std::chrono::duration_cast<std::chrono::seconds>(client.address_.patience)),
        types_(std::move(types)),
        sql_(std::move(sql)),
        writes_(writes) {
    submit();
  }

  ~Statement() override {
    if (std::getenv("FIRN_TRACE") != nullptr) {
      std::ignore = std::fprintf(stderr, "%.0f ms, %s, %lld rows read: %s\n",
                                 std::chrono::duration<double, std::milli>(SteadyClock::now() - start_).count(),
                                 id_.c_str(), rows_read_, sql_.c_str());
    }
    try {
      if (next_) net::HttpClient(client_.headers_, kPatienceToCancel).send("DELETE", *next_, "", {});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The coordinator abandons a query that nobody asks after.
    }
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  std::vector<Row> next() override {
    while (rows_.empty() && next_) take(request("GET", *next_, "", true, client_.watch_.stop));
    return std::exchange(rows_, {});
  }

  [[nodiscard]] std::int64_t changed() const { return changed_; }
  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& columns() const { return columns_; }

 private:
  void submit() {
    const Address& address = client_.address_;
    if (client_.watch_.stop.stop_requested()) throw cancelled_error();
    session_ = address.properties->header(address.catalog, client_.join_order_);
    http_.emplace(client_.headers_ + (session_.empty() ? "" : fmt::format("X-Trino-Session: {}\r\n", session_)),
                  patience_);
    // This request is not interrupted, since its reply is the only way to cancel what it starts.
    take(request("POST", {address.tls, address.authority(), address.host, address.port, "/v1/statement"}, sql_,
                 !writes_, {}));
  }

  [[nodiscard]] Error trouble(std::string_view what) const {
    return {errc::kResource, fmt::format("Cannot use the Trino cluster at {}. {}", client_.address_.authority(), what)};
  }

  /// Repeats the request while the coordinator is busy or away, unless it may have arrived and is not `repeatable`.
  std::string request(std::string_view method, const net::Url& url, std::string_view body, bool repeatable,
                      const std::stop_token& stop) {
    const auto start = SteadyClock::now();
    for (SteadyClock::duration wait = kFirstPause;; wait = std::min<SteadyClock::duration>(2 * wait, kLongestPause)) {
      std::string cause;
      bool may_have_arrived = false;
      SteadyClock::duration allowed = patience_;
      try {
        net::Reply reply = http_->send(method, url, body, stop);
        if (reply.status == 200) return std::move(reply.body);
        cause = busy(reply, wait);
        may_have_arrived = reply.status == 502 || reply.status == 504;
      } catch (const net::NoReply& silence) {
        cause = silence.what();
        may_have_arrived = silence.may_have_arrived;
        if (!next_) allowed = kPatienceToStart;
      }
      if ((may_have_arrived && !repeatable) || SteadyClock::now() + wait - start > allowed) throw trouble(cause);
      if (!pause(wait, client_.watch_.stop)) throw cancelled_error();
    }
  }

  /// Returns why the request should be tried again, and sets how long to wait. Throws if it should not be.
  std::string busy(const net::Reply& reply, SteadyClock::duration& wait) const {
    if (reply.status == 401 || reply.status == 403) {
      throw trouble(
          fmt::format("It refused the user '{}'. Check $FIRN_TRINO_PASSWORD or $FIRN_TRINO_TOKEN, and ?tls=true.",
                      client_.address_.user));
    }
    if (next_ && (reply.status == 404 || reply.status == 410))
      throw trouble(fmt::format("It has lost the query {}.", id_));
    std::string cause = fmt::format("It answered with HTTP status {}.", reply.status);
    if (reply.status != 429 && (reply.status < 502 || reply.status > 504)) throw trouble(cause);
    if (const auto after = reply.headers.find("retry-after"); after != reply.headers.end()) {
      const Int128 seconds = std::min<Int128>(parse_digits(after->second, 0).value_or(0), patience_.count());
      wait = std::max<SteadyClock::duration>(wait, std::chrono::seconds(static_cast<std::int64_t>(seconds)));
    }
    return cause;
  }

  void take(const std::string& body) {
    try {
      const Json page = Json::parse(body);
      id_ = page.at("id");
      follow(page.value("nextUri", ""));
      if (page.contains("error")) {
        handle_error(page["error"]);
        return;
      }
      changed_ = page.value("updateCount", changed_);
      const Json& stats = page.at("stats");
      rows_read_ = stats.value("processedRows", rows_read_);
      if (client_.watch_.progress && stats.contains("progressPercentage") && stats["progressPercentage"].is_number())
        client_.watch_.progress(stats["progressPercentage"].get<double>() / 100);
      if (columns_.empty()) {
        for (const Json& column : page.value("columns", Json::array()))
          columns_.emplace_back(column.value("name", ""), column.value("type", ""));
      }
      if (!page.contains("data")) return;
      for (const Json& cells : page["data"]) {
        Row& row = rows_.emplace_back();
        for (const Type& type : types_) row.push_back(value_of(cells.at(row.size()), type));
      }
    } catch (const Json::exception&) {
      throw trouble("It does not answer as Trino does.");
    }
  }

  void follow(const std::string& uri) {
    next_ = net::Url::parse(uri);
    if (!next_ && !uri.empty()) throw trouble("It does not answer as Trino does.");
    const Address& address = client_.address_;
    if (!next_ || !address.tls || (next_->secure && same_ignoring_case(next_->host, address.host))) return;
    next_.reset();
    throw trouble(
        "It asks to go on without TLS, or at another host. Behind a proxy it needs "
        "http-server.process-forwarded=true.");
  }

  /// Throws, unless the statement can be sent again without a session property. Trino checks those before it runs any.
  void handle_error(const Json& error) {
    next_.reset();
    const std::string name = error.value("errorName", "");
    if (name == "INVALID_SESSION_PROPERTY" &&
        client_.address_.properties->give_up(session_, error.value("message", ""))) {
      submit();
      return;
    }
    const Error own = in_own_words(name, error.value("errorType", "") == "USER_ERROR", error.value("message", ""), id_);
    throw Failure(own, name, error.value("message", ""));
  }

  const Client& client_;
  std::chrono::seconds patience_;
  std::optional<net::HttpClient> http_;
  std::vector<Type> types_;
  Sql sql_;
  bool writes_;
  /// The session properties that the statement was sent with.
  std::string session_;
  net::Deadline start_ = SteadyClock::now();
  std::string id_;
  std::optional<net::Url> next_;
  std::vector<std::pair<std::string, std::string>> columns_;
  std::vector<Row> rows_;
  std::int64_t changed_ = 0;
  long long rows_read_ = 0;
};

Client::Client(const Address& address, std::string source, Watch watch)
    : address_(address),
      source_(std::move(source)),
      watch_(std::move(watch)),
      headers_(fmt::format(
          "{}User-Agent: firn\r\nContent-Type: text/plain; charset=utf-8\r\nX-Trino-User: {}\r\nX-Trino-Source: {}\r\n"
          "X-Trino-Time-Zone: UTC\r\nX-Trino-Language: en-US\r\nX-Trino-Client-Capabilities: "
          "PARAMETRIC_DATETIME\r\n",
          authorization(address), address.user, source_)) {}

std::unique_ptr<RowStream> Client::query(const Sql& sql, std::vector<Type> types) const {
  return std::make_unique<Statement>(*this, sql, std::move(types), false);
}

std::vector<std::pair<std::string, std::string>> Client::columns_of(const Sql& sql) const {
  Statement statement(*this, sql, {}, false);
  statement.drain();
  return statement.columns();
}

std::int64_t Client::execute(const Sql& sql) const {
  Statement statement(*this, sql, {}, true);
  statement.drain();
  return statement.changed();
}

}  // namespace firn::engine::trino
