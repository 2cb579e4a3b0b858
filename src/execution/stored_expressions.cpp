#include "execution/stored_expressions.h"

#include "base/words.h"
#include "bind/functions/registry.h"
#include "sql/lexer.h"

namespace firn::execution {
namespace {

using sql::Token;
using Renames = std::map<std::string, std::string>;

/// These keywords look like calls when a bracket follows them.
constexpr std::string_view kWordsBeforeBrackets = "AND OR NOT IN BETWEEN CASE WHEN THEN ELSE CAST TRY_CAST";

bool is_name(const Token& token) { return token.kind == Token::Kind::Word || token.kind == Token::Kind::QuotedName; }

bool is_symbol(const Token& token, std::string_view symbol) {
  return token.kind == Token::Kind::Symbol && token.value == symbol;
}

/// Rewrites the names in an expression. `replace` is given each dotted name, and whether it is called. It returns the
/// new name, or an empty string to keep the old one.
template <class Replace>
std::string with_names(std::string_view text, const Replace& replace) {
  const std::vector<Token> tokens = sql::tokenize(text);
  const auto start_of = [&](const Token& token) { return static_cast<std::size_t>(token.text.begin() - text.begin()); };
  std::string result;
  std::size_t copied = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (!is_name(tokens[i])) continue;
    const std::size_t start = start_of(tokens[i]);
    sql::Name name{{tokens[i].value}};
    for (; is_symbol(tokens[i + 1], ".") && is_name(tokens[i + 2]); i += 2) name.parts.push_back(tokens[i + 2].value);
    const std::string other = replace(name, is_symbol(tokens[i + 1], "("));
    if (other.empty()) continue;
    result.append(text.substr(copied, start - copied)).append(other);
    copied = start_of(tokens[i]) + tokens[i].text.size();
  }
  return result.append(text.substr(copied));
}

/// Returns the name by which a default refers to a sequence or a function, or an empty string for any other object.
std::string name_in_defaults(const catalog::Catalog& catalog, ObjectId id) {
  if (const auto* sequence = catalog.get<catalog::Sequence>(id)) return catalog.qualified_name(*sequence) + ".NEXTVAL";
  const auto* function = catalog.get<catalog::Function>(id);
  return function != nullptr ? catalog.qualified_name(*function) : "";
}

void note_rename(Renames& renames, std::string from, std::string to) {
  if (!from.empty() && !to.empty() && from != to) renames.emplace(std::move(from), std::move(to));
}

void rename_in_defaults(catalog::Catalog& catalog, ObjectId id, const Renames& renames) {
  const auto* old = catalog.get<catalog::Relation>(id);
  if (old == nullptr || renames.empty()) return;
  catalog::Relation table = *old;
  for (catalog::Field& field : table.fields) {
    field.default_sql = with_names(field.default_sql, [&](const sql::Name& name, bool /*is_called*/) {
      const auto found = renames.find(bind::display(name));
      return found != renames.end() ? found->second : "";
    });
  }
  if (table.fields != old->fields) catalog.put(std::move(table));
}

}  // namespace

std::string qualified_default(const bind::Names& names, std::string_view text) {
  return with_names(text, [&](const sql::Name& name, bool is_called) -> std::string {
    const catalog::Object* object = nullptr;
    if (is_called && (name.parts.size() > 1 || bind::find_function(name.last()) == nullptr))
      object = names.find_called(name);
    if (!is_called && name.parts.size() > 1 && name.last() == "NEXTVAL")
      object = &names.object<catalog::Sequence>(bind::container_of(name));
    return object != nullptr ? name_in_defaults(names.catalog(), object->id) : "";
  });
}

void follow_renames(const catalog::Catalog& before, catalog::Catalog& catalog) {
  Renames renames;
  for (const auto& [id, object] : before.objects())
    note_rename(renames, name_in_defaults(before, id), name_in_defaults(catalog, id));
  for (const auto& [id, object] : before.objects()) rename_in_defaults(catalog, id, renames);
}

void redirect_defaults(const catalog::Catalog& sources, catalog::Catalog& catalog,
                       const std::map<ObjectId, ObjectId>& copies) {
  Renames renames;
  for (const auto& [source, copy] : copies)
    note_rename(renames, name_in_defaults(sources, source), name_in_defaults(catalog, copy));
  for (const auto& [source, copy] : copies) rename_in_defaults(catalog, copy, renames);
}

bool uses_other_objects(std::string_view text) {
  const std::vector<Token> tokens = sql::tokenize(text);
  const auto is_word = [&](std::size_t i, std::string_view words) {
    return tokens[i].kind == Token::Kind::Word && is_one_of(tokens[i].value, words);
  };
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (!is_name(tokens[i])) continue;
    if (is_word(i, "SELECT") || is_symbol(tokens[i + 1], ".")) return true;
    const bool is_type = i > 0 && (is_symbol(tokens[i - 1], "::") || is_word(i - 1, "AS"));
    const bool is_called = is_symbol(tokens[i + 1], "(") && !is_type && !is_word(i, kWordsBeforeBrackets);
    if (is_called && bind::find_function(tokens[i].value) == nullptr) return true;
  }
  return false;
}

bool names_column(std::string_view text, const std::string& column) {
  return with_column_renamed(text, column, column + "?") != text;
}

std::string with_column_renamed(std::string_view text, const std::string& from, const std::string& to) {
  return with_names(text, [&](const sql::Name& name, bool is_called) {
    return !is_called && name.last() == from ? catalog::display_name(to) : "";
  });
}

}  // namespace firn::execution
