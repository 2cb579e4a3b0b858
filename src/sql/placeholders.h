// Bind variables: `?`, `:1` and `:name`. They reach the syntax tree as variables with names that SQL cannot spell.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.h"

namespace firn::sql {

/// Turns each placeholder into a Variable token, and returns how many different ones there are. The first `?` is
/// `before` + 1.
std::size_t mark_placeholders(std::vector<Token>& tokens, std::size_t before);
/// Returns the key of a bind variable: its position from 1, or its name as typed. Returns nothing for a session
/// variable.
std::optional<std::string> placeholder_of(std::string_view variable);

}  // namespace firn::sql
