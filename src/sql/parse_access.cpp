// Parses GRANT, REVOKE, SHOW GRANTS, USE SECONDARY ROLES, and the statements about programmatic access tokens.

#include <fmt/core.h>

#include "base/words.h"
#include "sql/grammar.h"
#include "sql/parser.h"

namespace firn::sql::grammar {
namespace {

Name role_name(Cursor& in) { return in.at(Token::Kind::String) ? parse_name(in.string()) : in.name(); }

/// Reads the words up to one of `ends`.
std::string words_until(Cursor& in, std::string_view ends) {
  std::string words = in.expect(Token::Kind::Word).value;
  while (in.at(Token::Kind::Word) && !in.at_any(ends)) words += " " + in.next().value;
  return words;
}

Identifier privilege(Cursor& in) {
  const Location location = in.location();
  std::string words = words_until(in, "ON TO FROM");
  if (words.starts_with("CREATE ")) {
    for (const std::string_view word : split_words(words)) {
      if (word != "CREATE" && !is_word_of_a_kind(word))
        throw compilation_error(errc::kSyntax, fmt::format("There is no privilege {}.", words), location);
    }
  }
  while (in.accept(".")) words += "." + words_until(in, "ON");
  return {std::move(words), location};
}

std::optional<ObjectKind> plural_kind(Cursor& in) {
  const Error not_plural = in.unexpected("Expected a kind of object in the plural, such as TABLES.");
  const std::string words = words_until(in, "IN");
  if (!words.ends_with('S')) throw Error(not_plural);
  for (const KindSyntax& syntax : kObjectKinds) {
    if (syntax.level != ObjectLevel::Account && words == plural_of(syntax.kind)) return syntax.kind;
  }
  if (is_one_of(words.substr(words.rfind(' ') + 1),
                "TABLES VIEWS PIPES ALERTS POLICIES SECRETS STREAMLITS MODELS NOTEBOOKS SERVICES RULES "
                "FUNCTIONS REPOSITORIES AGENTS DATASETS MONITORS SERVERS PROJECTS SNAPSHOTS CONTACTS WORKSPACES"))
    return std::nullopt;
  throw Error(not_plural);
}

ObjectKind container_kind(Cursor& in) {
  if (in.accept("DATABASE")) return ObjectKind::Database;
  in.expect("SCHEMA");
  return ObjectKind::Schema;
}

/// Reads a kind, which may be left out for a table, and a name.
std::tuple<ObjectKind, Name, Signature> object(Cursor& in, std::string_view verb) {
  const bool bare = in.at_any(". TO FROM ;", 1) || in.at(Token::Kind::End, 1);
  const ObjectKind kind = bare ? ObjectKind::Table : object_kind(in, verb);
  Name name = in.name();
  return {kind, std::move(name), signature(in, kind)};
}

void grant_target(Cursor& in, Grant& grant) {
  if (in.accept("ACCOUNT")) return;
  if (in.accept_any("ALL FUTURE")) {
    grant.on = in.previous().value == "ALL" ? Grant::On::All : Grant::On::Future;
    grant.kind = plural_kind(in);
    in.expect("IN");
    grant.container = container_kind(in);
    grant.name = in.name();
    return;
  }
  grant.on = Grant::On::Object;
  std::tie(grant.kind, grant.name, grant.signature) = object(in, "GRANT ON");
}

/// Reads the words before the name of a role that is given something. Those of an account role may be left out.
ObjectKind grantee_role_kind(Cursor& in) {
  in.refuse({"APPLICATION", "SHARE"});
  if (in.accept("DATABASE ROLE")) return ObjectKind::DatabaseRole;
  in.accept("ROLE");
  return ObjectKind::Role;
}

GrantRole grant_role(Cursor& in, bool revoke, ObjectKind kind, bool only_option) {
  GrantRole grant{revoke, kind, in.list(role_name)};
  in.expect(revoke ? "FROM" : "TO");
  grant.grantee_kind = in.accept("USER") ? ObjectKind::User : grantee_role_kind(in);
  grant.grantee = role_name(in);
  const bool takes_option = kind == ObjectKind::DatabaseRole && grant.grantee_kind != ObjectKind::User;
  grant.option = only_option || (takes_option && !revoke && in.accept("WITH GRANT OPTION"));
  return grant;
}

bool at_token_action(const Cursor& in, std::size_t ahead) {
  return in.at_any("ADD ROTATE MODIFY REMOVE", ahead) && in.at_any("PAT PROGRAMMATIC", ahead + 1);
}

void modify_token(Cursor& in, AlterAccessToken& alter) {
  if (in.accept("RENAME TO")) {
    alter.action = AlterAccessToken::Action::Rename;
    alter.new_name = in.identifier();
  } else if (in.accept("UNSET")) {
    for (const Identifier& name : in.list(&Cursor::identifier))
      alter.options.push_back({name.name, std::nullopt, false, name.location});
  } else {
    in.expect("SET");
    create_options(in, alter.options);
    if (alter.options.empty()) throw in.unexpected();
  }
}

}  // namespace

Statement::Node grant_or_revoke(Cursor& in) {
  const bool revoke = in.next().value == "REVOKE";
  const bool of_role = in.accept("DATABASE ROLE SNOWFLAKE .");
  if (of_role || in.accept("IMPORTED PRIVILEGES ON DATABASE SNOWFLAKE")) {
    const Location location = in.location();
    const std::string name = of_role ? "DATABASE ROLE SNOWFLAKE." + in.identifier().name : "IMPORTED PRIVILEGES";
    in.expect(revoke ? "FROM" : "TO");
    const ObjectKind kind = grantee_role_kind(in);
    return Grant{.revoke = revoke,
                 .privileges = {{name, location}},
                 .on = Grant::On::Account,
                 .role = role_name(in),
                 .role_kind = kind};
  }
  in.refuse({"APPLICATION ROLE", "SERVICE ROLE", "CALLER", "INHERITED", "IMPORTED PRIVILEGES"});
  if (in.at("SNOWFLAKE .")) throw unsupported_kind(in, "GRANT");
  if (in.accept("ROLE")) return grant_role(in, revoke, ObjectKind::Role, false);
  Grant grant{.revoke = revoke, .option = revoke && in.accept("GRANT OPTION FOR")};
  if (in.accept("DATABASE ROLE")) return grant_role(in, revoke, ObjectKind::DatabaseRole, grant.option);
  if (in.accept("ALL")) {
    in.accept("PRIVILEGES");
  } else {
    grant.privileges = in.list(privilege);
  }
  in.expect("ON");
  grant_target(in, grant);
  in.expect(revoke ? "FROM" : "TO");
  if (in.at("USER") && in.at_identifier(1))
    throw unsupported("privileges for a user; grant them to a role", in.location());
  grant.role_kind = grantee_role_kind(in);
  grant.role = role_name(in);
  if (revoke) {
    grant.cascade = in.accept("CASCADE");
    if (!grant.cascade) in.accept("RESTRICT");
  } else if (in.accept("COPY CURRENT GRANTS")) {
    grant.keep_grants = true;
  } else if (in.accept("REVOKE CURRENT GRANTS")) {
    grant.keep_grants = false;
  } else {
    grant.option = in.accept("WITH GRANT OPTION");
  }
  return grant;
}

ShowGrants show_grants(Cursor& in) {
  using Form = ShowGrants::Form;
  if (in.accept("FUTURE GRANTS")) {
    if (in.accept("TO")) return {Form::FutureTo, grantee_role_kind(in), role_name(in)};
    in.expect("IN");
    return {Form::FutureIn, container_kind(in), in.name()};
  }
  in.expect("GRANTS");
  if (in.accept("ON ACCOUNT")) return {Form::On};
  if (in.accept("ON")) {
    auto [kind, name, types] = object(in, "SHOW GRANTS ON");
    return {Form::On, kind, std::move(name), std::move(types)};
  }
  in.refuse({"TO SHARE", "OF SHARE", "TO APPLICATION", "OF APPLICATION"});
  if (in.accept("OF")) return {Form::Of, grantee_role_kind(in), role_name(in)};
  if (in.accept("TO USER")) return {Form::To, ObjectKind::User, role_name(in)};
  if (in.accept("TO")) return {Form::To, grantee_role_kind(in), role_name(in)};
  return {Form::To};
}

UseSecondaryRoles use_secondary_roles(Cursor& in) {
  if (!in.accept("ROLE")) in.expect("ROLES");
  if (in.accept_any("ALL NONE")) return {.all = in.previous().value == "ALL"};
  return {.roles = in.list(role_name)};
}

std::optional<AlterAccessToken> alter_access_token(Cursor& in) {
  using Action = AlterAccessToken::Action;
  if (!in.at("ALTER USER")) return std::nullopt;
  const std::size_t name_start = in.at("IF EXISTS", 2) ? 4 : 2;
  const bool is_named = !at_token_action(in, name_start);
  const std::size_t name_length = in.at("IDENTIFIER (", name_start) ? 1 + in.length_of_parentheses(name_start + 1) : 1;
  if (is_named && !at_token_action(in, name_start + name_length)) return std::nullopt;

  in.expect("ALTER USER");
  AlterAccessToken alter{.if_user_exists = in.accept("IF EXISTS")};
  if (is_named) alter.user = in.name();
  const std::string verb = in.next().value;
  if (!in.accept("PAT")) in.expect("PROGRAMMATIC ACCESS TOKEN");
  alter.if_not_exists = verb == "ADD" && in.accept("IF NOT EXISTS");
  const Location location = in.location();
  alter.token = in.at("IDENTIFIER (") ? Identifier{in.name().last(), location} : in.identifier();
  if (verb == "REMOVE") {
    alter.action = Action::Remove;
  } else if (verb == "MODIFY") {
    alter.action = Action::Set;
    modify_token(in, alter);
  } else {
    alter.action = verb == "ADD" ? Action::Add : Action::Rotate;
    create_options(in, alter.options);
  }
  return alter;
}

std::optional<ShowAccessTokens> show_access_tokens(Cursor& in) {
  if (!in.accept("SHOW USER PATS") && !in.accept("SHOW USER PROGRAMMATIC ACCESS TOKENS")) return std::nullopt;
  return ShowAccessTokens{in.accept("FOR USER") ? std::optional(in.name()) : std::nullopt};
}

}  // namespace firn::sql::grammar
