#pragma once

#include <map>
#include <string>

#include "bind/environment.h"
#include "sql/statement.h"
#include "types/conventions.h"

namespace firn::execution {

/// Parameters that were set, by name.
using ParameterValues = std::map<std::string, std::string>;

/// Sets a parameter, or removes it if the option has no value. Throws if the name or the value is wrong.
void set_parameter(ParameterValues& values, const sql::Option& option);

bool is_parameter(std::string_view name);

/// The parameters that ALTER SESSION and ALTER ACCOUNT set. `apply` and `inherit` keep the public members up to date.
class Parameters {
 public:
  Parameters() { settle(); }

  /// Sets a parameter for the session, or returns it to the account's value. Throws if the name or the value is wrong.
  void apply(const sql::Option& option);
  void inherit(ParameterValues of_account);
  /// Returns the rows of SHOW PARAMETERS. `level` is shown for those that `apply` has set.
  [[nodiscard]] bind::Table listing(bool account_only, const char* level = "SESSION") const;

  /// Returns the value of a parameter, which must exist.
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] bool is_set(const std::string& name) const {
    return of_session_.contains(name) || of_account_.contains(name);
  }

  [[nodiscard]] const ParameterValues& of_session() const { return of_session_; }

  std::string time_zone;
  Conventions conventions;
  /// The schemas to search, in the form that bind::SearchPath takes.
  std::vector<sql::Name> search_path;
  bool autocommit{};
  bool error_on_nondeterministic_merge{};
  bool error_on_nondeterministic_update{};
  bool transaction_abort_on_error{};
  int json_indent{};
  int lock_timeout_seconds{};
  /// Zero means no limit.
  int statement_timeout_seconds{};

 private:
  void settle();
  void settle_conventions();

  ParameterValues of_session_, of_account_;
};

}  // namespace firn::execution
