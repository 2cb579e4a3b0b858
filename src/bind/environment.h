#pragma once

// The interface through which the binder reaches the session.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bind/redaction.h"
#include "catalog/catalog.h"
#include "plan/plan.h"
#include "sql/expr.h"
#include "sql/query.h"
#include "types/conventions.h"

namespace firn::bind {

class Names;
class Past;

/// A table whose rows are in memory.
struct Table {
  std::vector<std::string> names;
  std::vector<Type> types;
  std::vector<Row> rows;
};

/// The records of staged files. The plan may have other columns too.
struct FileRows {
  plan::PlanRef plan;
  plan::Columns values;
  std::vector<std::string> names;  ///< The names of `values`. There are none for $1, $2...
  std::vector<std::pair<std::string, plan::Column>> metadata;
};

struct Parameter {
  std::string name;
  Type type;
};

/// A table function that runs while its query is bound.
struct TableFunction {
  std::vector<Parameter> parameters;
  /// Gets a value for each parameter, NULL where none was given.
  std::function<Table(const Row&)> run;
};

/// What a query may depend on besides the catalog. A session implements it, and so does a dynamic table's definition,
/// which refuses most of it.
class Environment {
 public:
  virtual ~Environment() = default;

  [[nodiscard]] virtual std::string time_zone() const = 0;
  [[nodiscard]] virtual const Conventions& conventions() const = 0;
  [[nodiscard]] virtual plan::ExprRef clock() const = 0;
  /// These three mean the same as in ScalarEnvironment.
  [[nodiscard]] virtual Value context_value(std::string_view function, Location location) const = 0;
  [[nodiscard]] virtual Value query_id(std::int64_t index, Location location) const = 0;
  virtual Value session_value(std::string_view function, const Row& args, Location location) = 0;
  [[nodiscard]] virtual bool has_session() const = 0;
  /// Returns whether a statement is refused for a subquery that Snowflake cannot run.
  [[nodiscard]] virtual bool is_strict() const { return false; }
  /// Gives access to earlier states of tables. Throws where only the present can be read. `purpose` names what is
  /// refused.
  virtual Past& past(std::string_view purpose, Location location) = 0;
  /// Returns the variable's value as a literal. Throws if there is no such variable.
  [[nodiscard]] virtual plan::ExprRef variable(const sql::Identifier& name) const = 0;
  /// Returns the variable of a script that a name without a colon means, or null if there is none.
  [[nodiscard]] virtual plan::ExprRef script_variable(const sql::Name& /*name*/) const { return nullptr; }
  /// Returns RESULT_SCAN or a function of INFORMATION_SCHEMA. Throws if there is none of this name.
  [[nodiscard]] virtual TableFunction table_function(const sql::Name& name) const = 0;
  /// Returns the records of a stage's files. By default it throws, for environments that cannot read files.
  virtual FileRows staged_files(const Names& names, const sql::StageTable& table);
  /// Returns a plan that gives the same rows as `query`, the expansion of a materialized view, and perhaps sooner.
  virtual plan::PlanRef materialized_rows(const catalog::Relation& /*view*/, const plan::PlanRef& query) {
    return query;
  }
  /// The binder calls this for each secure object whose body the statement's errors must not show.
  virtual void redact(const Redaction& redaction) = 0;
  /// Returns a view of the database's INFORMATION_SCHEMA, with the temporary objects of `session`. Throws if there is
  /// none of this name.
  [[nodiscard]] virtual Table information_view(ObjectId database, SessionId session, const sql::Name& name) const = 0;
  /// Returns a view of SNOWFLAKE.ACCOUNT_USAGE, as read with the roles of `names`. Throws if there is none of this
  /// name.
  [[nodiscard]] virtual Table usage_view(const Names& names, const sql::Name& name) const = 0;
  /// Runs a plan that binding needs the rows of. `purpose` names it, should that be refused.
  virtual std::vector<Row> evaluate(const plan::PlanRef& plan, std::string_view purpose, Location location) = 0;
};

/// Returns the value of a context function that is the same for everyone, such as CURRENT_ACCOUNT or CURRENT_VERSION.
Value installation_value(std::string_view function);
/// Returns the names of these roles and of all that they inherit, sorted, as a JSON array.
std::string granted_roles(const catalog::Catalog& catalog, const std::vector<std::string>& roles);
/// Does the same for the database roles that they inherit, with the key of each in place of its name.
std::string granted_database_roles(const catalog::Catalog& catalog, const std::vector<std::string>& roles);

/// `known` are the names that the caller could have meant, besides those that the binder has.
Error unknown_table_function(const sql::Name& name, std::vector<std::string> known);

}  // namespace firn::bind
