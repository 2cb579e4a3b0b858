#include <array>

#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

Show::Listing listing(Cursor& in) {
  using enum Show::Listing;
  constexpr auto kListings = std::to_array<std::pair<std::string_view, Show::Listing>>({
      {"COLUMNS", Columns},
      {"DATABASES", Databases},
      {"DYNAMIC TABLES", DynamicTables},
      {"EXPORTED KEYS", ExportedKeys},
      {"FILE FORMATS", FileFormats},
      {"FUNCTIONS", Functions},
      {"IMPORTED KEYS", ImportedKeys},
      {"INDEXES", Indexes},
      {"INTEGRATIONS", Integrations},
      {"STORAGE INTEGRATIONS", Integrations},
      {"OBJECTS", Objects},
      {"PARAMETERS", Parameters},
      {"PRIMARY KEYS", PrimaryKeys},
      {"PROCEDURES", Procedures},
      {"ROLES", Roles},
      {"SCHEMAS", Schemas},
      {"SEQUENCES", Sequences},
      {"STAGES", Stages},
      {"STREAMS", Streams},
      {"TABLES", Tables},
      {"TASKS", Tasks},
      {"UNIQUE KEYS", UniqueKeys},
      {"USER FUNCTIONS", UserFunctions},
      {"USERS", Users},
      {"VARIABLES", Variables},
      {"VIEWS", Views},
      {"WAREHOUSES", Warehouses},
  });
  for (const auto& [words, kind] : kListings) {
    if (in.accept(words)) return kind;
  }
  // Snowflake's listings are all plurals, so anything else is a slip.
  std::string feature = "SHOW";
  for (std::size_t ahead = 0; in.at(Token::Kind::Word, ahead) && !in.at_any("LIKE IN ON", ahead); ++ahead) {
    const std::string& word = in.peek(ahead).value;
    feature += " " + word;
    if (word.ends_with('S')) throw unsupported(feature, in.location());
  }
  throw in.unexpected();
}

void scope(Cursor& in, Show& show) {
  if (in.accept("ACCOUNT")) {
    show.scope = Show::Scope::Account;
    return;
  }
  if (show.listing == Show::Listing::Parameters) {
    if (!in.accept("SESSION")) throw unsupported("SHOW PARAMETERS of an object", in.location());
    return;
  }
  show.scope = Show::Scope::Any;
  if (in.accept("DATABASE")) {
    show.scope = Show::Scope::Database;
  } else if (in.accept("SCHEMA")) {
    show.scope = Show::Scope::Schema;
  } else if (show.listing == Show::Listing::Columns || show.listing == Show::Listing::PrimaryKeys ||
             show.listing == Show::Listing::UniqueKeys || show.listing == Show::Listing::ImportedKeys ||
             show.listing == Show::Listing::ExportedKeys || show.listing == Show::Listing::Indexes) {
    if (!in.accept("DYNAMIC TABLE")) in.accept_any("TABLE VIEW");
    show.scope = Show::Scope::Relation;
  }
  const bool optional = show.scope == Show::Scope::Database || show.scope == Show::Scope::Schema;
  const bool absent = in.at_end() || in.at("STARTS WITH") || in.at_any("LIMIT ->>");
  if (!optional || !absent) show.scope_name = in.name();
}

}  // namespace

Show show(Cursor& in) {
  Show show{.terse = in.accept("TERSE")};
  show.listing = listing(in);
  const bool restorable = show.listing == Show::Listing::Tables || show.listing == Show::Listing::Schemas ||
                          show.listing == Show::Listing::Databases;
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
