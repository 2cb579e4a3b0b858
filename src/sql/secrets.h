// Finds where a statement's text may hold a password or a key, so that no history keeps it.
#pragma once

#include <string>
#include <string_view>

namespace firn::sql {

/// How the secret of every programmatic access token begins.
inline constexpr std::string_view kAccessTokenPrefix = "firn_pat_";

/// Returns where the secret of an access token begins in the text, or npos.
std::size_t start_of_access_token(std::string_view text);
/// Returns where a secret may begin, or npos. A secret may begin after a word such as PASSWORD, if the word is given a
/// value. In a statement that was not `understood` by the parser, it is after any such word.
std::size_t start_of_secret(std::string_view text, bool understood);
/// Returns the text up to `start`, and a mark in place of the rest.
std::string withheld_from(std::string_view text, std::size_t start);
/// Returns the script, cut short where a secret may first follow. This is for text that is not being run, so there is
/// no parse to judge it by.
std::string without_secrets(std::string_view script);

}  // namespace firn::sql
