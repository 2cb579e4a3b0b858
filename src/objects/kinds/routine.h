// Functions and procedures. All the overloads of one name are one object.
#pragma once

#include "bind/environment.h"
#include "bind/names.h"

namespace firn::objects {

/// Returns the rows of SHOW FUNCTIONS, or without the built-in ones those of SHOW USER FUNCTIONS.
bind::Table list_functions(const bind::Names& names, ObjectId within, bool with_built_in);

/// Runs GET_DDL for one overload, whose signature is as typed, such as `(NUMBER)`.
std::string ddl_of_overload(const bind::Names& names, sql::ObjectKind kind, const sql::Name& name,
                            std::string_view signature);

}  // namespace firn::objects
