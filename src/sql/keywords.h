#pragma once

// The keywords of the SQL dialect.

#include <string_view>
#include <vector>

namespace firn::sql {

/// Returns whether an upper-case word is a name only in quotes.
bool is_reserved(std::string_view word);
/// Returns the words of the grammar, reserved or not, sorted and in upper case, for a shell to complete.
const std::vector<std::string_view>& keywords();

}  // namespace firn::sql
