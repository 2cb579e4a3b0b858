// A connection to PostgreSQL, on libpq. Every wait can be cancelled.
#pragma once

#include <memory>
#include <stop_token>

#include "base/error.h"
#include "connectors/login.h"

struct pg_conn;

namespace firn::connectors::postgres {

/// An error that the server reported.
struct ServerError : Error {
  ServerError(const std::string& message, std::string state)
      : Error(errc::kConnectorFailed, message), sqlstate(std::move(state)) {}

  std::string sqlstate;
};

inline constexpr std::string_view kInsufficientPrivilege = "42501";
inline constexpr std::string_view kObjectInUse = "55006";

/// A statement, and the values of its parameters.
struct Command {
  std::string sql;
  std::vector<std::string> parameters;
};

struct Answer {
  /// A NULL is an empty string.
  std::vector<std::vector<std::string>> rows;
  /// How many rows the statement wrote.
  std::int64_t count = 0;

  [[nodiscard]] const std::string& value() const { return rows.at(0).at(0); }
};

/// Removes the environment variables that libpq reads, so that a connector gets neither the password nor the address
/// of whoever runs Firn. Call it before any thread starts.
void ignore_environment();

/// Values are written in the forms that connectors/postgres/values.h reads. After an exception that is not a
/// ServerError, the connection must be destroyed.
class Connection {
 public:
  /// A connection for replication takes SQL too, but no parameters.
  enum class Use : std::uint8_t { Sql, Replication };

  Connection(const Login& login, Use use, std::stop_token stop);

  /// Returns the answer to the command's last statement, or an empty one as soon as a COPY has begun.
  Answer run(const Command& command);
  /// From now on a statement fails if it takes longer than this.
  void set_patience(std::chrono::seconds patience) { patience_ = patience; }
  [[nodiscard]] int server_version() const;

  /// Returns the next message of a COPY from the server, which lasts until the next call. Returns nothing if none
  /// comes within `patience`, or if the COPY has ended.
  std::optional<std::string_view> read_copy(std::chrono::milliseconds patience);
  [[nodiscard]] bool is_copying() const { return is_copying_; }
  void write_copy(std::string_view data);
  void end_copy();

 private:
  struct Release {
    void operator()(pg_conn* connection) const;
    void operator()(char* memory) const;
  };

  void connect(const Login& login, Use use);
  /// Returns whether the socket became ready for these events of `poll`.
  bool await(short events, std::chrono::milliseconds patience) const;
  void receive(std::chrono::milliseconds patience);
  void flush();
  Answer finish();
  [[nodiscard]] Error broken() const;

  std::stop_token stop_;
  std::unique_ptr<pg_conn, Release> connection_;
  std::unique_ptr<char, Release> message_;
  bool is_copying_ = false;
  std::optional<std::chrono::seconds> patience_;
};

}  // namespace firn::connectors::postgres
