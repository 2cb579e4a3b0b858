#pragma once

#include "execution/statement_context.h"

// The statements about SQL functions.
namespace firn::session {

Result create_function(const Run& run, const sql::Create& create);
Result drop_function(const Run& run, const sql::Drop& drop);
Result alter_function(const Run& run, const sql::Alter& alter);
bind::Table describe_function(const bind::Names& names, const sql::Describe& describe);
bind::Table list_functions(const bind::Names& names, ObjectId within, bool with_built_in);
/// Throws if there is none with these parameters.
const catalog::Overload& overload_of(const bind::Names& names, const sql::Name& name, const sql::Signature& signature);

/// `(X NUMBER, Y VARCHAR)`.
std::string typed_names(const std::vector<catalog::Field>& fields);
/// What follows RETURNS.
std::string result_text(const catalog::Overload& overload);

}  // namespace firn::session
