// Finding the objects that statements name.
#pragma once

#include <functional>

#include "bind/names.h"
#include "sql/statement.h"

namespace firn::execution {

/// Throws if the name means another kind of object. TABLE may mean a dynamic table, and VIEW a materialized view.
const catalog::Relation& relation_of_kind(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind);
/// Returns the error that USE and SHOW ... IN report when their object is missing. Any other `cause` is returned as it
/// is.
Error no_such_container(const Error& cause);
/// Whether `find` fails because its object, or that object's container, does not exist. Other errors pass through.
bool is_missing(const std::function<void()>& find);

}  // namespace firn::execution
