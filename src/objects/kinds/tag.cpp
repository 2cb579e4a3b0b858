#include "objects/kinds/tag.h"

#include "base/join.h"
#include "base/words.h"
#include "catalog/governance.h"
#include "execution/options.h"
#include "objects/clone.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/attachment_listings.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "sql/parser.h"
#include "types/json.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Tag;

void change_allowed_values(Tag& tag, const sql::Option& option) {
  if (option.name == "ALLOWED_VALUES") tag.allowed_values.clear();
  const std::string list = option.value.value_or("[]");
  for (const std::string_view element : json::elements(list)) {
    std::string value = json::unquote(element);
    std::erase(tag.allowed_values, value);
    if (!option.name.starts_with("DROP")) tag.allowed_values.push_back(std::move(value));
  }
}

void apply_tag_options(Tag& tag, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name == "COMMENT") {
      tag.comment = option.value.value_or("");
    } else if (option.name.ends_with("ALLOWED_VALUES")) {
      change_allowed_values(tag, option);
    } else if (is_one_of(option.name, "PROPAGATE ON_CONFLICT")) {
      throw sql::unsupported("tag propagation", option.location);
    } else {
      throw invalid_property(option, "TAG", "COMMENT ALLOWED_VALUES");
    }
  }
}

Result create_tag(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  Tag tag{new_object_for(ctx, *before, create)};
  apply_tag_options(tag, create.options);
  if (const auto* old = before->find<Tag>(tag.parent, tag.name); old != nullptr && create.or_alter) {
    tag.id = old->id;
    tag.created_on = old->created_on;
    tag.masking_policies = old->masking_policies;
  }
  return add_object(ctx, create, tag);
}

Result alter_tag(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<Tag>(ctx, alter,
                           [&](Tag& tag, const bind::Names& /*names*/) { apply_tag_options(tag, alter.options); });
}

void clone_tag(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& /*source*/) {
  for (ObjectId& policy : std::get<Tag>(copy).masking_policies) policy = clone.copy_of(policy);
}

bind::Table list_tags(const bind::Names& names, ObjectId within) {
  Listing rows(
      "created_on:time name database_name schema_name owner comment allowed_values owner_role_type propagate "
      "on_conflict");
  for (const Tag* tag : objects_within<Tag>(names, within))
    rows.add(object_cells(names.catalog(), *tag), {{"allowed_values", allowed_values(*tag)}, {"propagate", "NONE"}});
  return rows.take();
}

bind::Table show_tags(const ShowRequest& request) { return list_tags(request.names, request.scope()); }

bind::Table describe_tag(const DescribeRequest& request) {
  return list_tags(request.names, request.names.object<Tag>(request.name).id);
}

std::string tag_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& tag = std::get<Tag>(object);
  std::string text = fmt::format("create or replace tag {}{}{};", style.name(tag),
                                 clause(" allowed_values ", join_text(tag.allowed_values, ", ", string_literal)),
                                 literal_clause(" COMMENT=", tag.comment));
  for (const ObjectId policy : tag.masking_policies)
    text += fmt::format("\nalter tag {} set masking policy {};", style.name(tag), attached_name(style.names, policy));
  return text;
}

}  // namespace

constexpr Descriptor kTagDescriptor{
    .privileges = Privileges{"APPLY,READ", ""},
    .runs_as_owner = false,
    .find = find_object<Tag>,
    .authorize_create = takes_nothing_more,
    .create = create_tag,
    .authorize_alter = takes_ownership,
    .alter = alter_tag,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_tag,
    .show = show_tags,
    .describe = describe_tag,
    .ddl_text = tag_ddl,
};

Value tag_value(const bind::Names& names, const sql::Name& tag, const std::string& object, const std::string& domain) {
  const ObjectId id = names.object<Tag>(tag).id;
  const TagHolder holder = tag_holder(names, object, domain);
  for (const catalog::EffectiveTag& each : catalog::tags_of(names.catalog(), *holder.object, holder.column)) {
    if (each.tag->id == id) return each.value->value;
  }
  return {};
}

std::optional<std::string> allowed_values(const Tag& tag) {
  if (tag.allowed_values.empty()) return std::nullopt;
  return fmt::format("[{}]",
                     join_text(tag.allowed_values, ",", [](const std::string& value) { return json::string(value); }));
}

}  // namespace firn::objects
