#include "sql/secrets.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "sql/parser.h"
#include "sql/splitter.h"

namespace firn::sql {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kWithheld = " [withheld]";

/// Returns whether the statement may have a secret in any of its strings. A variable may be meant for a password, and a
/// property of a user or a secret may be PASSWORD misspelled.
bool hides_its_strings(const Statement::Node& node) {
  const auto is_sensitive = [](ObjectKind kind) { return kind == ObjectKind::User || kind == ObjectKind::Secret; };
  if (const auto* create = std::get_if<Create>(&node)) return is_sensitive(create->kind);
  if (const auto* alter = std::get_if<Alter>(&node)) return is_sensitive(alter->kind);
  return std::holds_alternative<SetVariables>(node);
}

std::size_t start_in_statement(std::string_view text) {
  const std::size_t first_string = std::min(text.find_first_of("'\""), text.find("$$"));
  try {
    const Statement statement = parse_statement(text, [](const Identifier&) { return std::string("X"); }, {});
    return std::min(start_of_secret(text, true), hides_its_strings(statement.node) ? first_string : kNowhere);
  } catch (const Error&) {
    const std::string upper = ascii_upper(text);
    const bool is_suspect = upper.starts_with("SET") || upper.find("USER ") != kNowhere;
    return std::min(start_of_secret(text, false), is_suspect ? first_string : kNowhere);
  }
}

/// Whether the word at this position follows CREATE, REPLACE or ALTER, and so is the kind of an object.
bool is_kind_of_object(std::string_view upper, std::size_t position) {
  const std::string_view before = trimmed(upper.substr(0, position));
  return before.ends_with("CREATE") || before.ends_with("REPLACE") || before.ends_with("ALTER");
}

}  // namespace

std::size_t start_of_access_token(std::string_view text) { return text.find(kAccessTokenPrefix); }

std::size_t start_of_secret(std::string_view text, bool understood) {
  constexpr std::array<std::string_view, 7> kTelltales{"PASSWORD",   "PASSPHRASE", "SECRET", "TOKEN",
                                                       "CREDENTIAL", "MASTER_KEY", "SIG"};
  const std::string upper = ascii_upper(text);
  std::size_t first = std::string::npos;
  for (const std::string_view word : kTelltales) {
    for (std::size_t at = upper.find(word); at < first; at = upper.find(word, at + 1)) {
      const std::size_t end = std::min(upper.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", at + 1), upper.size());
      // A signed URL has "sig" or "Signature", but a name such as ASSIGNED_TO is no secret.
      const bool is_within_name = word == "SIG" && at > 0 && is_ascii_letter(upper[at - 1]);
      if (is_within_name) continue;
      const bool takes_value = trimmed(std::string_view(upper).substr(end)).find_first_of("='/-") == 0;
      if (takes_value || (!understood && word != "SIG")) first = end;
      // Any property of a secret may be its value under a misspelled name.
      if (word == "SECRET" && is_kind_of_object(upper, at)) first = std::min(first, upper.find('=', end));
    }
  }
  return std::min(first, start_of_access_token(text));
}

std::string withheld_from(std::string_view text, std::size_t start) {
  return std::string(trimmed(text.substr(0, start))).append(kWithheld);
}

std::string without_secrets(std::string_view script) {
  // This finds what is in the comments between statements too.
  std::size_t first = start_of_secret(script, true);
  std::size_t offset = 0;
  for (const StatementText& statement : split_script(script)) {
    offset = std::min(script.find(statement.text, offset), script.size());
    if (const std::size_t start = start_in_statement(statement.text); start != kNowhere)
      first = std::min(first, offset == script.size() ? 0 : offset + start);
    offset += statement.text.size();
  }
  return first == kNowhere ? std::string(script) : withheld_from(script, first);
}

}  // namespace firn::sql
