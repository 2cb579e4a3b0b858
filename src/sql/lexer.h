#pragma once

// Splits a statement's text into tokens.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace firn::sql {

struct Token {
  enum class Kind : std::uint8_t {
    Word,        ///< A keyword or unquoted name, in upper case.
    QuotedName,  ///< A quoted name, without its quotes.
    String,      ///< A string, with its escapes resolved.
    Binary,      ///< The hex digits of X'...'.
    Number,
    Variable,  ///< `$name`, in upper case and without the `$`.
    Position,  ///< The digits of `$1`.
    Location,  ///< `@stage/path`, `file://path` or a cloud URL, as typed.
    Symbol,
    End,
  };
  Kind kind = Kind::End;
  std::string value;
  std::string_view text;  ///< The token as it was typed.
  Location location;
};

/// Returns the tokens of `text`, followed by End. They point into `text`, and the first is located at `start`.
std::vector<Token> tokenize(std::string_view text, Location start = {});

/// Returns whether `word://` begins a URL that needs no quotes. After any other word, `//` begins a comment.
bool is_url_scheme(std::string_view word);

/// Returns Snowflake's syntax error, with a sentence of advice if there is one.
Error syntax_error(Location location, std::string_view unexpected, std::string_view advice = {});
/// Returns the error for a feature that Snowflake has and Firn lacks.
Error unsupported(std::string_view feature, std::optional<Location> location = std::nullopt);

}  // namespace firn::sql
