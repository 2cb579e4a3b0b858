#pragma once

#include "catalog/field.h"
#include "types/conventions.h"

namespace firn::catalog {

/// The query of a view or dynamic table. It is bound anew on each use, in the relation's own schema.
struct Definition {
  std::string query;      ///< The query as the user typed it.
  std::string statement;  ///< The whole CREATE statement, as typed.
  /// The column list, if one was given. A type of kind Null means the query's own.
  std::vector<Field> declared;
  std::string time_zone = "UTC";
  /// Where `query` begins in `statement`, so that lines are reported as the user counts them.
  int line = 1;
  int position = 0;
  Conventions conventions;

  FIRN_STORED_MEMBERS(query, statement, declared, time_zone, line, position, conventions)
};

}  // namespace firn::catalog
