// One signature of a function or procedure: how it is made from a statement, and how it is shown.
#pragma once

#include <span>

#include "bind/environment.h"
#include "execution/statement_context.h"

namespace firn::objects {

/// Returns the overload that CREATE, or WITH ... AS PROCEDURE, defines. Its imports are copied from their stages.
catalog::Overload new_overload(const execution::StatementContext& ctx, const sql::Create& create);
/// Applies an option that ALTER accepts too.
void apply_overload_option(catalog::Overload& overload, sql::ObjectKind kind, const sql::Option& option);

/// Turns each grant on a routine's whole name, as format 1 stored them, into one on each of its present overloads.
void spread_grants(catalog::Object& routine, std::span<const catalog::Overload> overloads);
/// Gives an overload those of `grants` that are on it or on no particular one, in place of what it had.
void replace_grants(catalog::Object& routine, const catalog::Overload& overload,
                    const std::vector<catalog::Grant>& grants);

/// Only its owner sees the body of a secure routine, or of a procedure with owner's rights.
bool shows_body(const catalog::Access& access, const catalog::Function& function, const catalog::Overload& overload);
bool shows_body(const catalog::Access& access, const catalog::Procedure& procedure, const catalog::Overload& overload);

/// Returns a list such as `(X NUMBER, Y VARCHAR)`.
std::string typed_names(const std::vector<catalog::Field>& fields);
/// Returns the text that follows RETURNS.
std::string result_text(const catalog::Overload& overload);
/// Returns the rows of DESCRIBE.
bind::Table describe_overload(const catalog::Overload& overload, sql::ObjectKind kind, bool with_body);

}  // namespace firn::objects
