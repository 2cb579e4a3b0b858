// Masking policies and row access policies. objects/attachments.h puts them on relations.
#include "bind/policies.h"
#include "bind/query.h"
#include "bind/user_functions.h"
#include "execution/environment.h"
#include "execution/options.h"
#include "objects/attachments.h"
#include "objects/clone.h"
#include "objects/columns.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "objects/overloads.h"

namespace firn::objects {

using namespace execution;

namespace {

catalog::PolicyBody body_of(const StatementContext& ctx, const sql::Create& create) {
  const auto& definition = std::get<sql::PolicyDefinition>(create.definition);
  catalog::PolicyBody body{{}, definition.result, definition.body, ctx.state.parameters.conventions};
  for (const sql::ColumnDefinition& parameter : definition.parameters)
    body.parameters.push_back(field_of(parameter, {}, sql::ObjectKind::Table));
  bind::check_distinct_names(body.parameters);
  const bool masks = create.kind == sql::ObjectKind::MaskingPolicy;
  if (body.result.kind != (masks ? body.parameters.front().type.kind : TypeKind::Boolean)) {
    throw compilation_error(errc::kWrongResult, masks ? "Masking policy function argument and return type mismatch."
                                                      : "A row access policy must return BOOLEAN.");
  }
  return body;
}

template <class Policy>
void apply_policy_options(const StatementContext& ctx, Policy& policy, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name == "COMMENT") {
      policy.comment = option.value.value_or("");
    } else if (option.name == "BODY" && option.value) {
      policy.body.text = *option.value;
      policy.body.conventions = ctx.state.parameters.conventions;
    } else if (option.name == "EXEMPT_OTHER_POLICIES") {
      policy.exempts_others = flag_of(option, false);
    } else {
      throw invalid_property(option, sql::keyword_of(Policy::kKind), "COMMENT");
    }
  }
}

void check_body(const StatementContext& ctx, const catalog::Object& policy, const catalog::PolicyBody& body) {
  read(ctx, [&](storage::Statement& statement) {
    StatementEnvironment environment(ctx.state, statement);
    bind::check_policy(ctx.state.names(statement.catalog(), "CREATE"), environment, policy, body);
  });
}

template <class Policy>
Result create_policy(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  Policy policy{new_object_for(ctx, *before, create), body_of(ctx, create)};
  apply_policy_options(ctx, policy, create.options);
  check_body(ctx, policy, policy.body);
  if (const auto* old = before->find<Policy>(policy.parent, policy.name); old != nullptr && create.or_alter) {
    if (typed_names(old->body.parameters) != typed_names(policy.body.parameters))
      throw compilation_error(errc::kCannotAlter, "CREATE OR ALTER cannot change the signature of a policy.");
    policy.id = old->id;
    policy.created_on = old->created_on;
  }
  return add_object(ctx, create, policy);
}

template <class Policy>
Result alter_policy(const StatementContext& ctx, const sql::Alter& alter) {
  if (find_option(alter.options, "BODY") != nullptr) {
    const catalog::CatalogRef catalog = ctx.store().catalog();
    Policy altered = ctx.state.names(*catalog, "ALTER").template object<Policy>(alter.names.front());
    apply_policy_options(ctx, altered, alter.options);
    check_body(ctx, altered, altered.body);
  }
  return alter_object<Policy>(ctx, alter, [&](Policy& policy, const bind::Names& /*names*/) {
    apply_policy_options(ctx, policy, alter.options);
  });
}

template <class Policy>
bind::Table show_policies(const ShowRequest& request) {
  Listing rows("created_on:time name database_name schema_name kind owner comment owner_role_type options");
  std::string kind(sql::keyword_of(Policy::kKind));
  std::ranges::replace(kind, ' ', '_');
  for (const Policy* policy : objects_within<Policy>(request.names, request.scope())) {
    rows.add(object_cells(request.names.catalog(), *policy),
             {{"kind", kind}, {"options", policy->exempts_others ? R"({"EXEMPT_OTHER_POLICIES": "TRUE"})" : ""}});
  }
  return rows.take();
}

template <class Policy>
bind::Table describe_policy(const DescribeRequest& request) {
  const auto& policy = request.names.object<Policy>(request.name);
  require_to_apply(request.names, Policy::kKind, policy);
  Listing rows("name signature return_type body");
  rows.add({{"name", policy.name},
            {"signature", typed_names(policy.body.parameters)},
            {"return_type", to_string(policy.body.result)},
            {"body", policy.body.text}});
  return rows.take();
}

template <class Policy>
std::string policy_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& policy = std::get<Policy>(object);
  if (!may_apply(style.names, Policy::kKind, policy)) return "";
  return fmt::format("create or replace {} {} as {}\nreturns {} ->\n{}{}{};",
                     ascii_lower(sql::keyword_of(Policy::kKind)), style.name(policy),
                     typed_names(policy.body.parameters), catalog::signature_name(policy.body.result), policy.body.text,
                     literal_clause("\nCOMMENT=", policy.comment),
                     policy.exempts_others ? "\nEXEMPT_OTHER_POLICIES=TRUE" : "");
}

template <class Policy>
constexpr Descriptor policy_descriptor() {
  return {
      .privileges = Privileges{"APPLY", ""},
      .runs_as_owner = true,
      .find = find_object<Policy>,
      .authorize_create = takes_nothing_more,
      .create = create_policy<Policy>,
      .authorize_alter = takes_ownership,
      .alter = alter_policy<Policy>,
      .drop = drop_object,
      .privilege_to_clone = nullptr,
      // The owner of a copy could change its body, and so unmask the tables that were copied with it.
      .may_copy = only_owner_may_copy,
      .clone = clone_unchanged,
      .show = show_policies<Policy>,
      .describe = describe_policy<Policy>,
      .ddl_text = policy_ddl<Policy>,
  };
}

}  // namespace

constexpr Descriptor kMaskingPolicyDescriptor = policy_descriptor<catalog::MaskingPolicy>();
constexpr Descriptor kRowAccessPolicyDescriptor = policy_descriptor<catalog::RowAccessPolicy>();

}  // namespace firn::objects
