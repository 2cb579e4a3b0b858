#include "objects/listings/ddl_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "objects/descriptor.h"
#include "objects/kinds/routine.h"
#include "sql/lexer.h"
#include "sql/parser.h"

namespace firn::objects {
namespace {

sql::ObjectKind kind_of_policy(const bind::Names& names, const sql::Name& name) {
  return names.find<catalog::RowAccessPolicy>(name) != nullptr ? sql::ObjectKind::RowAccessPolicy
                                                               : sql::ObjectKind::MaskingPolicy;
}

sql::ObjectKind kind_with_ddl_text(std::string_view text) {
  std::string words = ascii_upper(text);
  std::ranges::replace(words, '_', ' ');
  for (const sql::KindSyntax& syntax : sql::kObjectKinds) {
    if (syntax.keyword == words && descriptor_of(syntax.kind).ddl_text != nullptr) return syntax.kind;
  }
  throw sql::unsupported(fmt::format("GET_DDL of a {}", words));
}

}  // namespace

std::string ddl_text(const bind::Names& names, std::string_view kind, std::string_view name, bool qualified) {
  const sql::ObjectKind wanted =
      ascii_upper(kind) == "POLICY" ? kind_of_policy(names, sql::parse_name(name)) : kind_with_ddl_text(kind);
  const std::size_t signature = sql::is_routine(wanted) ? name.find('(') : std::string_view::npos;
  const sql::Name parsed = sql::parse_name(name.substr(0, signature));
  // As in Snowflake, TABLE and VIEW each accept any kind of relation.
  const bool any_relation = wanted == sql::ObjectKind::Table || wanted == sql::ObjectKind::View;
  const ObjectId id = any_relation ? names.relation(parsed).id : object_of_kind(names, parsed, wanted).id;
  std::string text = signature == std::string_view::npos
                         ? ddl_text_of({names, qualified}, *names.catalog().objects().at(id))
                         : ddl_of_overload(names, wanted, parsed, name.substr(signature));
  if (text.empty())
    throw catalog::not_authorized(fmt::format("Insufficient privileges to see the definition of '{}'.", parsed.last()));
  return text;
}

std::string ddl_text_of(const DdlStyle& style, const catalog::AnyObject& object) {
  const Descriptor& kind = descriptor_of(object);
  return kind.ddl_text != nullptr ? kind.ddl_text(style, object) : "";
}

std::string string_literal(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) literal.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return literal + "'";
}

std::string clause(std::string_view before, std::string_view text, std::string_view after) {
  return text.empty() ? "" : fmt::format("{}{}{}", before, text, after);
}

std::string literal_clause(std::string_view before, std::string_view text) {
  return text.empty() ? "" : std::string(before) + string_literal(text);
}

}  // namespace firn::objects
