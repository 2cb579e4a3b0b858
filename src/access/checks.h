#pragma once

#include "execution/statement_context.h"

// Users, roles and grants, as the rest of the session sees them.
namespace firn::session {

// authorize.cpp
/// Throws unless the session's roles may run the statement. What a query reads is checked as it is bound.
void authorize(const Run& run, const sql::Statement::Node& statement);
/// The object whose name a new one would take, whether or not the roles see it; or null.
const catalog::Object* holder_of_name(const Run& run, const catalog::Catalog& catalog, const sql::Create& create);
/// Reading a stage is checked as it is opened.
void authorize_stage_write(const Run& run, const sql::StageLocation& location);
/// Mapped folders are the server's own, so only an administrator, or the local command line, may name a cloud URL.
void authorize_url(const State& state, const bind::Names& names);
/// Whether the session may read the history of the dynamic table or task with an id, dropped or not.
std::function<bool(ObjectId)> may_monitor(const State& state);

// grants.cpp
Result execute(const Run& run, const sql::Grant& grant);
Result execute(const Run& run, const sql::GrantRole& grant);
/// Whether the object acts with its owner's rights: a view, function, task or dynamic table, or a table whose defaults
/// or checks use other objects. Whoever writes such an object must not be able to give it a mightier owner.
bool runs_as_owner(const catalog::AnyObject& object);
/// Gives a new object the future grants of its containers, or the grants of the one that it replaces.
void give_first_grants(const Run& run, const catalog::Catalog& catalog, const sql::Create& create,
                       catalog::Object& object);

// roles.cpp
/// The account, the system roles and the first user.
void add_system_roles(storage::Store& store, catalog::Catalog& catalog);
Result create_role(const Run& run, const sql::Create& create);
Result alter_role(const Run& run, const sql::Alter& alter);
/// Takes away all that was granted to a role that is being dropped, and hands what it owns to the session's.
void release_role(const Run& run, catalog::Catalog& catalog, const std::string& role);
Result execute(const Run& run, const sql::UseSecondaryRoles& use);
/// The stored name. Throws unless the session's user has the role.
std::string usable_role(const State& state, const catalog::Catalog& catalog, const sql::Name& name);

// users.cpp
/// As opposed to a session parameter.
bool is_user_property(std::string_view name);
Result create_user(const Run& run, const sql::Create& create);
Result alter_user(const Run& run, const sql::Alter& alter);
Result drop_user(const Run& run, const sql::Name& name);
/// The object whose staged files `@~` means in this session.
ObjectId owner_of_user_stage(const State& state, const catalog::Catalog& catalog);
/// Hands each user the stage that Firn 0.1 kept under that user's name.
void adopt_user_stages(storage::Store& store);

// credentials.cpp
/// The privilege on a user that lets a role manage that user's public keys and access tokens.
inline constexpr const char* kModifyAuthentication = "MODIFY PROGRAMMATIC AUTHENTICATION METHODS";
/// As edit_catalog. `edit` returns whether it gave a user a credential, which closes the server. Returns the sentences,
/// if any, that the statement's status must end with.
std::string edit_users(const Run& run, const std::function<bool(catalog::Catalog&)>& edit);
/// ALTER ACCOUNT SET REQUIRE_LOGIN.
Result set_login_requirement(const Run& run, const sql::Options& options);
/// Throws if a change of the user's credentials would give the session more than it has, whatever its privileges.
void authorize_credential_change(const State& state, const catalog::Catalog& catalog, const catalog::User& user);
/// For a user with MUST_CHANGE_PASSWORD. Returns the login as it then stands, or nothing if it has been overtaken.
std::optional<Login> replace_expired_password(Instance& instance, Login login, std::string_view password);

// tokens.cpp
Result execute(const Run& run, const sql::AlterAccessToken& alter);
Result execute(const Run& run, const sql::ShowAccessTokens& show);

// listings.cpp
Result execute(const Run& run, const sql::ShowGrants& show);
bind::Table list_roles(const Run& run, const bind::Names& names);
bind::Table list_users(const Run& run, const bind::Names& names);
bind::Table describe_user(const catalog::User& user);

}  // namespace firn::session
