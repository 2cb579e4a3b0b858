#include "objects/listings/attachment_listings.h"

#include <fmt/format.h>

#include "base/join.h"
#include "objects/attachments.h"
#include "objects/columns.h"
#include "objects/descriptor.h"
#include "objects/listings/ddl_text.h"
#include "sql/parser.h"

namespace firn::objects {

using catalog::PolicyUse;
using catalog::Relation;
using sql::ObjectKind;

TagHolder tag_holder(const bind::Names& names, const std::string& name, const std::string& domain) {
  const std::string words = ascii_upper(domain);
  if (words == "COLUMN") {
    const sql::Name column = sql::parse_name(name);
    if (column.parts.size() < 2)
      throw compilation_error(errc::kInvalidValue, "A column is named with its table, as in t.c.");
    const Relation& relation = names.relation(bind::container_of(column));
    std::vector<catalog::Field> fields = relation.fields;
    return {&relation, field_named(fields, {column.last()}).name};
  }
  const auto* const syntax = std::ranges::find(sql::kObjectKinds, words, &sql::KindSyntax::keyword);
  if (syntax == sql::kObjectKinds.end())
    throw compilation_error(errc::kInvalidValue, fmt::format("Unknown domain: {}.", domain));
  const sql::Name object = sql::parse_name(sql::is_routine(syntax->kind) ? name.substr(0, name.find('(')) : name);
  return {syntax->kind == ObjectKind::Table ? &names.relation(object) : &object_of_kind(names, object, syntax->kind)};
}

std::string attached_name(const bind::Names& names, ObjectId id) {
  const auto found = names.catalog().objects().find(id);
  if (found == names.catalog().objects().end()) return "UNKNOWN";
  const catalog::Object& object = base_of(*found->second);
  return names.sees(object) || may_apply_any(names, kind_of(*found->second).value())
             ? names.catalog().qualified_name(object)
             : "UNKNOWN";
}

std::string attachments_text(const bind::Names& names, const Relation& relation, const std::string& column) {
  std::string text;
  if (const auto use = std::ranges::find(relation.policies, column, &PolicyUse::column);
      use != relation.policies.end()) {
    const std::string policy = attached_name(names, use->policy);
    const std::string columns =
        join_text(use->arguments, ", ", [](const std::string& each) { return catalog::display_name(each); });
    text = column.empty() ? fmt::format(" WITH ROW ACCESS POLICY {} ON ({})", policy, columns)
                          : fmt::format(" WITH MASKING POLICY {}{}", policy,
                                        clause(" USING (", use->arguments.size() > 1 ? columns : "", ")"));
  }
  std::vector<std::string> tags;
  for (const catalog::TagValue& value : relation.tags) {
    const auto* tag = names.catalog().get<catalog::Tag>(value.tag);
    if (tag == nullptr || value.column != column) continue;
    const bool is_seen = names.sees(*tag) || may_apply_any(names, ObjectKind::Tag);
    tags.push_back(
        fmt::format("{}={}", attached_name(names, tag->id), string_literal(is_seen ? value.value : "#UNKNOWN_VALUE")));
  }
  return text + clause(" WITH TAG (", join_text(tags, ", ", std::identity()), ")");
}

}  // namespace firn::objects
