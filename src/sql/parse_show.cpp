// Parses SHOW and DESCRIBE.

#include <array>

#include "base/strings.h"
#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

/// The kinds that SHOW lists in Snowflake, and of which no object can exist in Firn.
constexpr std::string_view kLackingKinds =
    "AGENTS,AGGREGATION POLICIES,API INTEGRATIONS,APPLICATION PACKAGES,APPLICATION ROLES,APPLICATIONS,"
    "AUTHENTICATION POLICIES,AVAILABLE LISTINGS,BACKUP POLICIES,BACKUP SETS,CATALOG INTEGRATIONS,CHANNELS,CLASSES,"
    "COMPUTE POOLS,CONNECTIONS,CONTACTS,CORTEX SEARCH SERVICES,DATA METRIC FUNCTIONS,DATASETS,DBT PROJECTS,"
    "DCM PROJECTS,EVENT TABLES,EXPERIMENTS,EXTERNAL ACCESS INTEGRATIONS,EXTERNAL FUNCTIONS,EXTERNAL TABLES,"
    "EXTERNAL VOLUMES,FAILOVER GROUPS,FEATURE POLICIES,GATEWAYS,GIT REPOSITORIES,HYBRID TABLES,"
    "IMAGE REPOSITORIES,INTERACTIVE TABLES,JOB SERVICES,JOIN POLICIES,LISTINGS,MAINTENANCE POLICIES,MANAGED ACCOUNTS,"
    "MCP SERVERS,MODEL MONITORS,MODELS,NETWORK POLICIES,NETWORK RULES,NOTEBOOK PROJECTS,NOTEBOOKS,"
    "ONLINE FEATURE TABLES,ORGANIZATION PROFILES,ORGANIZATION USER GROUPS,ORGANIZATION USERS,"
    "PACKAGES POLICIES,PASSWORD POLICIES,POSTGRES INSTANCES,PRIVACY POLICIES,PROJECTION POLICIES,"
    "REPLICATION ACCOUNTS,REPLICATION DATABASES,REPLICATION GROUPS,SECURITY INTEGRATIONS,SEMANTIC VIEWS,SERVICES,"
    "SESSION POLICIES,SHARES,SNAPSHOT POLICIES,SNAPSHOT SETS,SNAPSHOTS,STORAGE LIFECYCLE "
    "POLICIES,STREAMLITS,WORKSPACES";

/// Reads a kind that Firn lacks, or the name of one of Snowflake's classes. Returns an empty string if there is none.
std::string lacking_kind(Cursor& in) {
  if (in.at("SNOWFLAKE .")) {
    std::string name = in.name().last();
    in.accept("INSTANCES");
    return name;
  }
  for (const std::string_view kind : split_text(kLackingKinds, ",")) {
    if (in.accept(kind)) return std::string(kind);
  }
  return "";
}

Show::Subject subject(Cursor& in) {
  using enum Show::Listing;
  constexpr auto kListings = std::to_array<std::pair<std::string_view, Show::Listing>>({
      {"COLUMNS", Columns},
      {"EXPORTED KEYS", ExportedKeys},
      {"ICEBERG TABLES", IcebergTables},
      {"IMPORTED KEYS", ImportedKeys},
      {"INDEXES", Indexes},
      {"LOCKS", Locks},
      {"OBJECTS", Objects},
      {"PARAMETERS", Parameters},
      {"PRIMARY KEYS", PrimaryKeys},
      {"TRANSACTIONS", Transactions},
      {"UNIQUE KEYS", UniqueKeys},
      {"USER FUNCTIONS", UserFunctions},
      {"USER PROCEDURES", UserProcedures},
      {"VARIABLES", Variables},
  });
  for (const auto& [words, kind] : kListings) {
    if (in.accept(words)) return kind;
  }
  for (const KindSyntax& syntax : kObjectKinds) {
    if (in.accept(plural_of(syntax.kind))) return syntax.kind;
  }
  // Snowflake's listings are all plurals, so anything else is a typo.
  std::string feature = "SHOW";
  for (std::size_t ahead = 0; in.at(Token::Kind::Word, ahead) && !in.at_any("LIKE IN ON", ahead); ++ahead) {
    const std::string& word = in.peek(ahead).value;
    feature += " " + word;
    if (word.ends_with('S')) throw unsupported(feature, in.location());
  }
  throw in.unexpected();
}

/// Reads the object whose parameters are to be shown. Without a name, it is the one in use.
void parameter_holder(Cursor& in, Show& show) {
  if (in.accept("SESSION")) return;
  const ObjectKind kind = object_kind(in, "SHOW PARAMETERS IN");
  show.holder = kind;
  const bool has_current = is_container(kind) || kind == ObjectKind::User || kind == ObjectKind::Warehouse;
  if (!has_current || !in.at_end()) show.scope_name = in.name();
  signature(in, kind);
}

void scope(Cursor& in, Show& show) {
  if (in.at_identifier(1) && !in.at_any("LIMIT STARTS", 1))
    in.refuse({"APPLICATION PACKAGE", "APPLICATION", "COMPUTE POOL", "FAILOVER GROUP", "REPLICATION GROUP"});
  if (in.accept("ACCOUNT")) {
    show.scope = Show::Scope::Account;
    return;
  }
  if (show.lists(Show::Listing::Parameters)) return parameter_holder(in, show);
  show.scope = Show::Scope::Any;
  if (in.accept("DATABASE")) {
    show.scope = Show::Scope::Database;
  } else if (in.accept("SCHEMA")) {
    show.scope = Show::Scope::Schema;
  } else if (show.lists(Show::Listing::Columns) || show.lists(Show::Listing::PrimaryKeys) ||
             show.lists(Show::Listing::UniqueKeys) || show.lists(Show::Listing::ImportedKeys) ||
             show.lists(Show::Listing::ExportedKeys) || show.lists(Show::Listing::Indexes)) {
    if (!in.accept("DYNAMIC TABLE")) in.accept_any("TABLE VIEW");
    show.scope = Show::Scope::Relation;
  }
  const bool optional = show.scope == Show::Scope::Database || show.scope == Show::Scope::Schema;
  const bool absent = in.at_end() || in.at("STARTS WITH") || in.at_any("LIMIT ->> )");
  if (!optional || !absent) show.scope_name = in.name();
}

}  // namespace

Show show(Cursor& in) {
  Show show{.terse = in.accept("TERSE")};
  if (in.at_any("STORAGE NOTIFICATION") && in.at("INTEGRATIONS", 1)) show.category = in.next().value;
  show.lacking = lacking_kind(in);
  show.subject = show.lacking.empty() ? subject(in) : Show::Listing::LackingKind;
  const bool restorable =
      show.lists(ObjectKind::Table) || show.lists(ObjectKind::Schema) || show.lists(ObjectKind::Database);
  show.history = restorable && in.accept("HISTORY");
  if (in.accept("LIKE")) {
    if (in.at(Token::Kind::Word)) in.refuse_if_strict("Snowflake needs the pattern in single quotes.");
    show.like = in.at_identifier() ? in.identifier().name : in.string();
  }
  if (in.accept_any("IN FOR")) scope(in, show);
  if (in.accept("STARTS WITH")) show.starts_with = in.string();
  in.refuse({"ROOT ONLY"});
  if (in.accept("LIMIT")) {
    show.limit = in.whole_number();
    if (in.accept("FROM")) show.from = in.string();
  }
  return show;
}

Describe describe(Cursor& in) {
  const bool bare_name = in.at(Token::Kind::End, 1) || in.at_any("; .", 1);
  Describe describe{bare_name ? ObjectKind::Table : object_kind(in, "DESCRIBE"), in.name()};
  describe.signature = signature(in, describe.kind);
  in.refuse({"TYPE = STAGE"});
  in.accept("TYPE = COLUMNS");
  return describe;
}

}  // namespace firn::sql::grammar
