#pragma once

// The catalog's entries for user-defined functions and procedures.

#include "catalog/field.h"
#include "sql/language.h"
#include "types/conventions.h"

namespace firn::catalog {

/// A file of IMPORTS, as it was when the routine was created.
struct Import {
  std::string location;  ///< The location as typed.
  std::string name;
  /// The hash of the file's contents, under which storage/stage_folders.h keeps them.
  std::string digest;

  FIRN_STORED_MEMBERS(location, name, digest)
};

/// Returns a type as a signature shows it, such as `NUMBER` or `VARCHAR`.
inline std::string signature_name(const Type& type) {
  const std::string name = to_string(type);
  return name.substr(0, name.find('('));
}

/// Returns a list such as `(NUMBER, VARCHAR)`, which tells an overload from the others of its name.
inline std::string signature_key(const std::vector<Type>& types) {
  std::string key;
  for (const Type& type : types) key.append(key.empty() ? "" : ", ").append(signature_name(type));
  return '(' + key + ')';
}

/// One signature of a function or procedure. A body in SQL is bound anew on each call.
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

  sql::Language language = sql::Language::Sql;
  // These four are for Python.
  std::string handler, runtime_version;
  std::vector<std::string> packages;
  std::vector<Import> imports;
  // The rest is for procedures.
  bool runs_as_caller = false;
  bool not_null = false;
  /// This is set for RETURNS TABLE (), where the columns are those of whichever table is returned.
  bool returns_any_table = false;
  /// The positions of the OUT parameters.
  std::vector<std::size_t> outputs;

  [[nodiscard]] std::string key() const {
    std::vector<Type> types;
    for (const Field& parameter : parameters) types.push_back(parameter.type);
    return signature_key(types);
  }
  [[nodiscard]] bool is_table() const { return !columns.empty() || returns_any_table; }

  FIRN_STORED_MEMBERS(parameters, result, columns, body, statement, conventions, comment, created_on, secure, immutable,
                      memoizable, strict, language, handler, runtime_version, packages, imports, runs_as_caller,
                      not_null, returns_any_table, outputs)
};

/// All the functions of one name, or all the procedures.
template <sql::ObjectKind Kind>
struct Routine : Object {
  static constexpr sql::ObjectKind kKind = Kind;

  std::vector<Overload> overloads;

  FIRN_STORED_OBJECT(Kind == sql::ObjectKind::Function ? "function" : "procedure", overloads)
};
using Function = Routine<sql::ObjectKind::Function>;
using Procedure = Routine<sql::ObjectKind::Procedure>;

}  // namespace firn::catalog
