#pragma once

// The catalog's entry for a user-defined SQL function.

#include "catalog/field.h"
#include "types/conventions.h"

namespace firn::catalog {

/// One signature of a SQL function. Its body is bound anew on each call, in the function's own schema.
struct Overload {
  std::vector<Field> parameters;
  Type result;
  std::vector<Field> columns;  ///< A table function has these in place of `result`.
  std::string body;
  std::string statement;  ///< The whole CREATE statement, as typed.
  Conventions conventions;
  std::string comment;
  Instant created_on;
  bool secure = false;
  bool immutable = false;
  bool memoizable = false;
  bool strict = false;  ///< A NULL argument gives NULL.

  [[nodiscard]] bool is_table() const { return !columns.empty(); }

  FIRN_STORED_MEMBERS(parameters, result, columns, body, statement, conventions, comment, created_on, secure, immutable,
                      memoizable, strict)
};

/// All the SQL functions of one name.
struct Function : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Function;

  std::vector<Overload> overloads;

  FIRN_STORED_OBJECT("function", overloads)
};

}  // namespace firn::catalog
