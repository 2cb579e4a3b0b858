// Secrets. Their values are stored encrypted, and only access/secrets.h reads them.

#include <sodium.h>

#include <array>

#include "base/words.h"
#include "execution/options.h"
#include "objects/clone.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Secret;

constexpr std::size_t kSymmetricKeyBits = 256;

struct SecretType {
  std::string_view name;
  /// The property that is encrypted, if the type has one.
  std::string_view value;
  /// These have spaces between the properties.
  std::string_view shown, required;
};

constexpr auto kSecretTypes = std::to_array<SecretType>({
    {"PASSWORD", "PASSWORD", "USERNAME", "USERNAME PASSWORD"},
    {"GENERIC_STRING", "SECRET_STRING", "", "SECRET_STRING"},
    {"OAUTH2", "OAUTH_REFRESH_TOKEN", "API_AUTHENTICATION OAUTH_SCOPES OAUTH_REFRESH_TOKEN_EXPIRY_TIME",
     "API_AUTHENTICATION"},
    {"CLOUD_PROVIDER_TOKEN", "", "API_AUTHENTICATION ENABLED", "API_AUTHENTICATION"},
    {"SYMMETRIC_KEY", "", "ALGORITHM", "ALGORITHM"},
});

const SecretType& secret_type_of(const Secret& secret) {
  return *std::ranges::find(kSecretTypes, secret.type, &SecretType::name);
}

std::string declared_secret_type(const sql::Options& options) {
  const sql::Option* option = find_option(options, "TYPE");
  if (option == nullptr) throw compilation_error(errc::kMissingOption, "Missing option(s): [TYPE]");
  std::string type = word_of(*option);
  if (type == "WORKLOAD_IDENTITY_FEDERATION") throw sql::unsupported(type, option->location);
  if (std::ranges::count(kSecretTypes, type, &SecretType::name) > 0) return type;
  throw invalid_value(*option, "PASSWORD, GENERIC_STRING, OAUTH2, CLOUD_PROVIDER_TOKEN or SYMMETRIC_KEY");
}

// No error here may quote the value of an option that could be the secret.
void apply_secret_option(storage::Store& store, Secret& secret, const sql::Option& option) {
  const SecretType& type = secret_type_of(secret);
  if (option.name == "COMMENT") {
    secret.comment = option.value.value_or("");
  } else if (option.name != type.value && !is_one_of(option.name, type.shown)) {
    throw invalid_property(option, type.name, fmt::format("COMMENT {} {}", type.value, type.shown));
  } else if (!option.value) {
    throw compilation_error(errc::kInvalidValue, fmt::format("{} cannot be unset.", option.name), option.location);
  } else if (option.name == type.value) {
    if (!option.is_string)
      throw compilation_error(errc::kInvalidValue, fmt::format("{} goes in single quotes.", option.name),
                              option.location);
    secret.ciphertext = store.secret_key().encrypt(*option.value);
  } else if (is_one_of(option.name, "ALGORITHM ENABLED")) {
    choice_of(option, option.name == "ENABLED" ? "TRUE FALSE" : "GENERIC");
    secret.properties[option.name] = word_of(option);
  } else {
    secret.properties[option.name] = *option.value;
  }
}

std::string new_symmetric_key(storage::Store& store) {
  if (sodium_init() < 0) throw Error(errc::kResource, "The system gave no random numbers.");
  std::string key(kSymmetricKeyBits / 8, '\0');
  randombytes_buf(key.data(), key.size());
  return store.secret_key().encrypt(key);
}

Result create_secret(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  Secret secret{new_object_for(ctx, *before, create), declared_secret_type(create.options)};
  for (const sql::Option& option : create.options) {
    if (option.name != "TYPE") apply_secret_option(ctx.store(), secret, option);
  }
  for (const std::string_view name : split_words(secret_type_of(secret).required)) {
    if (find_option(create.options, name) == nullptr)
      throw compilation_error(errc::kMissingOption, fmt::format("Missing option(s): [{}]", name));
  }
  const Secret* old = create.or_alter ? before->find<Secret>(secret.parent, secret.name) : nullptr;
  if (old != nullptr) {
    if (old->type != secret.type)
      throw compilation_error(errc::kUnsupported, "CREATE OR ALTER cannot change the TYPE of a secret.");
    secret.id = old->id;
    secret.created_on = old->created_on;
  }
  if (secret.type == "SYMMETRIC_KEY")
    secret.ciphertext = old != nullptr ? old->ciphertext : new_symmetric_key(ctx.store());
  return add_object(ctx, create, secret);
}

Result alter_secret(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<Secret>(ctx, alter, [&](Secret& secret, const bind::Names& /*names*/) {
    for (const sql::Option& option : alter.options) apply_secret_option(ctx.store(), secret, option);
  });
}

Cells secret_cells(const Secret& secret) {
  const auto property = [&](const char* name) {
    return unless_empty(secret.properties.contains(name) ? secret.properties.at(name) : "");
  };
  Cells cells{{"secret_type", secret.type},
              {"comment", unless_empty(secret.comment)},
              {"username", property("USERNAME")},
              {"oauth_refresh_token_expiry_time", property("OAUTH_REFRESH_TOKEN_EXPIRY_TIME")},
              {"oauth_scopes", property("OAUTH_SCOPES")},
              {"integration_name", property("API_AUTHENTICATION")},
              {"algorithm", property("ALGORITHM")}};
  if (secret.type == "SYMMETRIC_KEY") cells.emplace_back("key_length", std::int64_t{kSymmetricKeyBits});
  return cells;
}

bind::Table show_secrets(const ShowRequest& request) {
  const bind::Names& names = request.names;
  // Unlike most listings, this one covers the whole database by default.
  const bool of_database = request.show.scope == sql::Show::Scope::Default && !names.path().database.empty();
  Listing rows("created_on:time name schema_name database_name owner comment secret_type oauth_scopes owner_role_type");
  for (const Secret* secret : objects_within<Secret>(names, of_database ? names.database({}).id : request.scope()))
    rows.add(object_cells(names.catalog(), *secret), secret_cells(*secret));
  return rows.take();
}

bind::Table describe_secret(const DescribeRequest& request) {
  const auto& secret = request.names.object<Secret>(request.name);
  request.names.access().require(secret, catalog::kUsage);
  Listing rows(
      "created_on:time name schema_name database_name owner comment secret_type username "
      "oauth_access_token_expiry_time "
      "oauth_refresh_token_expiry_time oauth_scopes integration_name algorithm key_length:number "
      "workload_identity_federation_issuer workload_identity_federation_subject");
  rows.add(object_cells(request.names.catalog(), secret), secret_cells(secret));
  return rows.take();
}

}  // namespace

constexpr Descriptor kSecretDescriptor{
    .privileges = Privileges{"USAGE,READ", ""},
    .runs_as_owner = false,
    .find = find_object<Secret>,
    .authorize_create = takes_nothing_more,
    .create = create_secret,
    .authorize_alter = takes_ownership,
    .alter = alter_secret,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_unchanged,
    .show = show_secrets,
    .describe = describe_secret,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
