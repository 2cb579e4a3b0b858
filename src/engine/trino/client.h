// Trino's client protocol.
#pragma once

#include <memory>

#include "base/watch.h"
#include "engine/row_stream.h"
#include "engine/trino/address.h"
#include "engine/trino/scalar/scalar.h"

namespace firn::engine::trino {

/// A failure that the coordinator reported, in Firn's words.
struct Failure : Error {
  Failure(const Error& error, std::string trino_name, std::string trino_message)
      : Error(error), name(std::move(trino_name)), cause(std::move(trino_message)) {}

  /// Trino's own name and message for the failure.
  std::string name, cause;
  /// Whether the statement itself was at fault, and so cannot be committing still.
  [[nodiscard]] bool is_final() const { return code() != errc::kResource; }
};

/// Sends statements under one `source`, by which the cluster can later be asked whether they have all ended.
class Client {
 public:
  /// Throws if it would have to send a password or token without TLS.
  Client(const Address& address, std::string source, Watch watch);

  /// Destroying the stream before its end cancels the query. The stream must not outlive the client.
  [[nodiscard]] std::unique_ptr<RowStream> query(const Sql& sql, std::vector<Type> types) const;
  /// Returns how many rows the statement changed. It is sent again only if the coordinator is known not to have taken
  /// it.
  std::int64_t execute(const Sql& sql) const;  // NOLINT(modernize-use-nodiscard)
  /// Runs a query, and returns the name and Trino's type of each of its columns.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> columns_of(const Sql& sql) const;

  /// This holds for the statements that are sent from now on.
  void set_join_order(JoinOrder order) { join_order_ = order; }

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const Watch& watch() const { return watch_; }

 private:
  class Statement;

  const Address& address_;
  std::string source_;
  Watch watch_;
  std::string headers_;
  JoinOrder join_order_ = JoinOrder::ByStatistics;
};

}  // namespace firn::engine::trino
