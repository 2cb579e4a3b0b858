// Reads the values of `NAME = value` options. An option without a value returns a property to its default.
// Each function throws if the value is wrong.
#pragma once

#include <map>

#include "base/error.h"
#include "sql/statement.h"

namespace firn::execution {

/// Returns the value in upper case, or an empty string for UNSET.
std::string word_of(const sql::Option& option);
/// Returns the position of the option's value among `words`, which have spaces between them.
std::size_t choice_of(const sql::Option& option, std::string_view words);
/// Returns the one-part name that the option gives, in quotes or not, or an empty string for UNSET.
std::string name_in(const sql::Option& option);
bool flag_of(const sql::Option& option, bool otherwise);
int number_of(const sql::Option& option, int least, int most, int otherwise);
/// Whether the option is LOG_LEVEL or one of its kin. Firn has no event table, so they are checked and have no effect.
bool is_telemetry_level(const sql::Option& option);

/// Sets or unsets such a level among an object's, and returns whether the option was one.
bool apply_telemetry_level(std::map<std::string, std::string>& levels, const sql::Option& option);
/// Returns the first option that has one of these names, which have spaces between them, or null.
const sql::Option* find_option(const sql::Options& options, std::string_view names);
/// Throws if an option is given twice.
void check_distinct_options(const sql::Options& options);

/// Returns the error for an unknown property. `known` lists the properties to suggest, with spaces between them.
Error invalid_property(const sql::Option& option, std::string_view kind, std::string_view known);
Error invalid_value(const sql::Option& option, std::string_view expected);

}  // namespace firn::execution
