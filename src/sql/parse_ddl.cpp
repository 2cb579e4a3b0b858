// Parses CREATE, ALTER, DROP, UNDROP and COMMENT ON.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/words.h"
#include "sql/grammar.h"

namespace firn::sql {

namespace grammar {
namespace {

/// The words that Snowflake's other kinds of object are made of.
constexpr std::string_view kOtherKindWords =
    "ACCESS ACCOUNT AGENT AGGREGATION ALERT API APPLICATION AUTHENTICATION BACKUP CATALOG COLUMN COMPUTE CONNECTION "
    "CONTACT CORTEX DATA DATABASE DATASET DBT DYNAMIC EVENT EXTERNAL FAILOVER FILE FORMAT FUNCTION GIT GROUP HYBRID "
    "ICEBERG IMAGE INDEX INTEGRATION INTERACTIVE JOIN LISTING MANAGED MASKING MATERIALIZED MCP METRIC MODEL MONITOR "
    "NETWORK NOTEBOOK NOTIFICATION ORGANIZATION PACKAGE PACKAGES PASSWORD PIPE POLICY POOL PRIVACY PROCEDURE PROJECT "
    "PROJECTION RECURSIVE REPLICATION REPOSITORY RESOURCE RESULT ROLE ROW RULE SEARCH SECRET SECURITY SEMANTIC "
    "AGGREGATE BUDGET CLASS EXPERIMENT FEATURE GATEWAY LIFECYCLE MAINTENANCE ONLINE OPENFLOW POSTGRES SEQUENCE "
    "SERVER SERVICE SESSION SHARE SNAPSHOT SNOWFLAKE STAGE STORAGE STREAM STREAMLIT TABLE TAG TASK USER VIEW VOLUME "
    "DCM SCHEMA VERSIONED WORKSPACE";

/// These options say where and how Iceberg's files are written, and Firn writes none.
constexpr std::string_view kIcebergOptions =
    "EXTERNAL_VOLUME CATALOG BASE_LOCATION TARGET_FILE_SIZE PATH_LAYOUT ICEBERG_VERSION STORAGE_SERIALIZATION_POLICY";

std::optional<ObjectKind> kind_at(const Cursor& in) {
  if (in.at("DATABASE ROLE")) return ObjectKind::DatabaseRole;
  if (in.at("STORAGE INTEGRATION") || in.at("NOTIFICATION INTEGRATION")) return ObjectKind::Integration;
  for (const KindSyntax& syntax : kObjectKinds) {
    if (in.at(syntax.keyword)) return syntax.kind;
  }
  return std::nullopt;
}

bool at_option(const Cursor& in) { return in.at(Token::Kind::Word) && in.at("=", 1); }

Option option(Cursor& in) {
  if (in.at_any("STAGE_FILE_FORMAT STAGE_COPY_OPTIONS STORAGE_ALLOWED_LOCATIONS STORAGE_BLOCKED_LOCATIONS "
                "OAUTH_SCOPES NOTIFY_USERS"))
    return file_option(in);
  if (in.at_any("TABLES KEY TEXT_COLUMNS")) return connector_list(in);
  if (in.at("WEBHOOK_HEADERS")) return webhook_headers(in);
  Option option{.location = in.location()};
  option.name = in.expect(Token::Kind::Word).value;
  in.expect("=");
  const Token& first = in.peek();
  option.is_string = in.at(Token::Kind::String) || in.at(Token::Kind::Variable);
  if (option.is_string) {
    option.value = in.string();
  } else if (option.name == "PASSWORD" && in.at(Token::Kind::QuotedName)) {
    option.value = in.next().value;
    option.is_string = true;
  } else if (in.at("(")) {
    in.skip_parentheses();
    option.value = in.text_from(first);
  } else if (in.at_identifier()) {
    const Name name = in.name();
    option.value = is_one_of(option.name, "FINALIZE DEFAULT_NAMESPACE SECRET WEBHOOK_SECRET")
                       ? std::string(in.text_from(first))
                       : name.last();
  } else if (in.accept("NULL")) {
    option.value = "NULL";
  } else {
    const bool negative = in.accept("-");
    option.value = (negative ? "-" : "") + in.expect(Token::Kind::Number).value;
  }
  return option;
}

Option cluster_by(Cursor& in) {
  const Location location = in.location();
  in.accept("LINEAR");
  const Token& first = in.peek();
  in.parenthesized_list(expression);
  return {"CLUSTER_BY", "LINEAR" + std::string(in.text_from(first)), false, location};
}

bool at_frozen(const Cursor& in) { return in.at("FROZEN WHERE") || in.at("IMMUTABLE WHERE"); }

Option frozen_where(Cursor& in) {
  const Location location = in.next().location;
  in.expect("WHERE (");
  const ExprPtr predicate = expression_with_text(in);
  in.expect(")");
  return {"FROZEN_WHERE", std::string(predicate->text), false, location};
}

void refuse_clauses(const Cursor& in) {
  refuse_attachments(in);
  in.refuse(
      {"REQUIRE USER", "EXECUTE AS USER", "FROM SHARE", "FROM BACKUP", "FROM LISTING", "AS REPLICA", "PARTITION BY"});
}

/// Reads the column list, if there is one, and the options after it.
void columns_and_options(Cursor& in, ColumnList& list, Options& options) {
  if (in.at("(") && !in.at_query(1)) column_definitions(in, list);
  create_options(in, options);
}

StoredQuery stored_query(Cursor& in) {
  in.expect("AS");
  const Token& first = in.peek();
  query(in);
  return {in.text_from(first), first.location};
}

TableDefinition table_definition(Cursor& in, Options& options) {
  TableDefinition table;
  if (in.accept("USING TEMPLATE")) {
    table.template_query = query(in);
    create_options(in, options);
  } else if (in.accept("LIKE")) {
    table.like = in.name();
    create_options(in, options);
  } else {
    columns_and_options(in, table, options);
    if (table.columns.empty() || in.at("AS")) {
      in.expect("AS");
      table.query = query(in);
    }
  }
  return table;
}

ViewDefinition view_definition(Cursor& in, Options& options) {
  ViewDefinition view;
  columns_and_options(in, view, options);
  view.query = stored_query(in);
  return view;
}

/// Reads what follows REFRESH USING.
StoredQuery refresh_statement(Cursor& in) {
  constexpr std::string_view kAdvice = "REFRESH USING takes one MERGE INTO SELF or INSERT INTO SELF.";
  in.expect("(");
  const Token& first = in.peek();
  if (!in.at("MERGE INTO SELF") && !in.at("INSERT INTO SELF") && !in.at("INSERT OVERWRITE INTO SELF"))
    throw in.unexpected(kAdvice);
  const Name target = in.next().value == "MERGE" ? merge(in).target.name : insert(in).table;
  if (target.parts.size() > 1) throw syntax_error(target.location, target.last(), kAdvice);
  const StoredQuery statement{in.text_from(first), first.location};
  if (!in.accept(")")) throw in.unexpected(kAdvice);
  return statement;
}

DynamicTableDefinition dynamic_table_definition(Cursor& in, Options& options) {
  DynamicTableDefinition table;
  columns_and_options(in, table, options);
  for (;; create_options(in, options)) {
    if (!table.backfill && in.accept("BACKFILL FROM")) {
      table.backfill = origin(in);
    } else if (!table.start_at && in.accept("START AT")) {
      const Token& first = in.peek();
      table.start_at = start_point(in);
      table.start_text = in.text_from(first);
    } else {
      break;
    }
  }
  table.is_custom = in.accept("REFRESH USING");
  table.query = table.is_custom ? refresh_statement(in) : stored_query(in);
  return table;
}

StreamDefinition stream_definition(Cursor& in, Options& options) {
  in.expect("ON");
  const Location location = in.location();
  const ObjectKind kind = object_kind(in, "CREATE STREAM ON");
  if (kind != ObjectKind::Table && kind != ObjectKind::View && kind != ObjectKind::DynamicTable &&
      kind != ObjectKind::Stage) {
    throw unsupported(fmt::format("CREATE STREAM ON {}", keyword_of(kind)), location);
  }
  StreamDefinition stream{origin(in)};
  stream.source.kind = kind;
  create_options(in, options);
  return stream;
}

CloneDefinition clone_definition(Cursor& in, Options& options) {
  CloneDefinition clone{origin(in)};
  in.refuse({"IGNORE TABLES WITH INSUFFICIENT DATA RETENTION", "INCLUDE INTERNAL STAGES"});
  in.accept("IGNORE HYBRID TABLES");
  create_options(in, options);
  return clone;
}

/// Reads all that follows the name in CREATE. A kind that has no clauses of its own needs no line here.
Create::Definition definition(Cursor& in, Create& create) {
  const ObjectKind kind = create.kind;
  Options& options = create.options;
  if (kind == ObjectKind::Stage || kind == ObjectKind::FileFormat) file_options(in, options);
  if (kind == ObjectKind::Sequence) sequence_options(in, options);
  if (kind == ObjectKind::ResourceMonitor) monitor_options(in, options);
  Create::Definition leading;
  if (is_routine(kind)) leading = routine_definition(in, kind, options);
  if (is_policy(kind)) leading = policy_definition(in);
  if (kind == ObjectKind::Tag) {
    create_options(in, options);
    allowed_values(in, options);
  }
  create_options(in, options);
  if (!create.or_alter && in.accept("CLONE")) return clone_definition(in, options);
  if (kind == ObjectKind::Table) return table_definition(in, options);
  if (is_view(kind)) return view_definition(in, options);
  if (kind == ObjectKind::DynamicTable) return dynamic_table_definition(in, options);
  if (kind == ObjectKind::Stream) return stream_definition(in, options);
  if (kind == ObjectKind::Task) return task_definition(in, options);
  if (kind == ObjectKind::Alert) return alert_definition(in);
  if (kind == ObjectKind::Pipe) return pipe_definition(in);
  if (kind == ObjectKind::Source || kind == ObjectKind::Sink) return connector_definition(in, kind, options);
  return leading;
}

/// Moves to the statement the attachments that stand among its options and in its column list.
void gather_attachments(Create& create) {
  const auto add = [&](const Attachments& more) { std::ranges::copy(more, std::back_inserter(create.attachments)); };
  for (const Option& option : create.options) add(option.attachments);
  std::erase_if(create.options, [](const Option& option) { return !option.attachments.empty(); });
  std::visit(
      [&]<class Definition>(const Definition& definition) {
        if constexpr (std::is_base_of_v<ColumnList, Definition>) {
          for (const ColumnDefinition& column : definition.columns) add(column.attachments);
        }
      },
      create.definition);
}

void check_modifiers(const Create& create, Location location) {
  for (const auto& [is_given, modifier] :
       {std::pair{create.temporary, "TEMPORARY"}, std::pair{create.transient, "TRANSIENT"},
        std::pair{create.secure, "SECURE"}}) {
    if (!is_given || is_one_of(modifier, syntax_of(create.kind).modifiers)) continue;
    throw compilation_error(errc::kSyntax, fmt::format("A {} cannot be {}.", keyword_of(create.kind), modifier),
                            location);
  }
  if (create.or_alter && create.if_not_exists) {
    throw compilation_error(errc::kSyntax, "options IF NOT EXISTS and OR ALTER are incompatible.", location);
  }
  if (create.or_replace && create.if_not_exists) {
    throw compilation_error(errc::kSyntax, "options IF NOT EXISTS and OR REPLACE are incompatible.", location);
  }
}

/// An Iceberg table that other programs write is a source with one table, of the same name.
Create::Definition iceberg_table_definition(Cursor& in, Create& create, Location location) {
  if (at_option(in) || in.at("COMMENT")) create_options(in, create.options);
  if (std::ranges::count(create.options, "CATALOG_TABLE_NAME", &Option::name) == 0)
    throw unsupported("CREATE ICEBERG TABLE without CATALOG_TABLE_NAME", location);
  create.kind = ObjectKind::Source;
  check_modifiers(create, location);
  return ConnectorDefinition{ExternalSystem::Iceberg};
}

void set_options(Cursor& in, Alter& alter) {
  refuse_clauses(in);
  in.refuse({"START AT", "BACKFILL FROM", "REFRESH USING"});
  if (in.at("SECURE")) {
    alter.options.push_back({"SECURE", "TRUE", false, in.next().location});
    return;
  }
  for (bool more = true; more; more = in.accept(",") || at_option(in) || at_frozen(in)) {
    alter.options.push_back(at_frozen(in) ? frozen_where(in) : option(in));
  }
}

Option unset_option(Cursor& in) {
  refuse_clauses(in);
  if (in.accept_any("FROZEN IMMUTABLE")) {
    const Location location = in.previous().location;
    in.accept("WHERE");
    return {"FROZEN_WHERE", std::nullopt, false, location};
  }
  const Token& name = in.expect(Token::Kind::Word);
  return {name.value, std::nullopt, false, name.location};
}

/// Reads the actions that change properties, and returns whether there was one.
bool property_action(Cursor& in, Alter& alter) {
  if (in.accept("SET")) {
    set_options(in, alter);
  } else if (in.accept("UNSET")) {
    alter.options = in.list(unset_option);
  } else if (in.accept("CLUSTER BY")) {
    alter.options.push_back(cluster_by(in));
  } else if (in.accept("DROP CLUSTERING KEY")) {
    alter.options.push_back({"CLUSTER_BY", std::nullopt, false, in.previous().location});
  } else {
    return in.accept("SUSPEND RECLUSTER") || in.accept("RESUME RECLUSTER");
  }
  return true;
}

/// Reads ADD or DROP SEARCH OPTIMIZATION, which asks for what Firn's own indexes do.
bool skip_search_optimization(Cursor& in) {
  if (!in.accept("ADD SEARCH OPTIMIZATION") && !in.accept("DROP SEARCH OPTIMIZATION")) return false;
  if (in.accept("ON")) in.list(expression);
  return true;
}

/// Returns the error for an action that ALTER does not have for `subject`.
Error unknown_action(const Cursor& in, std::string_view subject) {
  if (!in.at_any("ADD DROP ALTER MODIFY RENAME ABORT ENABLE DISABLE REFRESH RECLUSTER PRIMARY")) return in.unexpected();
  const bool names_part = in.at_any("COLUMN CONSTRAINT PRIMARY UNIQUE FOREIGN REPLICATION FAILOVER TABLES", 1);
  return unsupported(
      fmt::format("ALTER {} ... {}{}", subject, in.peek().value, names_part ? " " + in.peek(1).value : ""),
      in.location());
}

void alter_action(Cursor& in, Alter& alter) {
  const bool dynamic = alter.kind == ObjectKind::DynamicTable;
  const bool runs = dynamic || alter.kind == ObjectKind::Warehouse || alter.kind == ObjectKind::Task ||
                    alter.kind == ObjectKind::MaterializedView || alter.kind == ObjectKind::Alert ||
                    alter.kind == ObjectKind::Source || alter.kind == ObjectKind::Sink;
  const bool has_columns = dynamic || alter.kind == ObjectKind::Table || is_view(alter.kind);
  if (alter.names.size() > 1 && !in.at("REFRESH")) throw in.unexpected("Only REFRESH takes several names.");
  if (governance_action(in, alter) || (alter.kind == ObjectKind::Procedure && execute_as(in, alter.options))) return;
  if (alter.kind == ObjectKind::Task && task_action(in, alter)) return;
  if (alter.kind == ObjectKind::Alert && alert_action(in, alter)) return;
  if (has_columns && skip_search_optimization(in)) return;
  if (file_object_action(in, alter) || property_action(in, alter)) return;
  if ((dynamic || alter.kind == ObjectKind::Source || alter.kind == ObjectKind::Sink) && in.accept("REFRESH")) {
    alter.action = Alter::Action::Refresh;
    in.refuse({"COPY SESSION"});
  } else if (runs && in.accept("SUSPEND")) {
    alter.action = Alter::Action::Suspend;
  } else if (runs && in.accept("RESUME")) {
    alter.action = Alter::Action::Resume;
    in.accept("IF SUSPENDED");
  } else if (!alter.names.empty() && (in.at("RENAME TO") || in.at("SWAP WITH"))) {
    alter.action = in.next().value == "SWAP" ? Alter::Action::Swap : Alter::Action::Rename;
    in.next();
    alter.other = in.name();
  } else if (has_columns && in.at_any("ADD DROP ALTER MODIFY RENAME")) {
    alter.action = Alter::Action::Reshape;
    alter.changes = table_changes(in);
  } else {
    throw unknown_action(in, keyword_of(alter.kind));
  }
}

}  // namespace

void create_options(Cursor& in, Options& options) {
  for (;;) {
    refuse_clauses(in);
    if (attachment_option(in, options)) continue;
    if (in.at_any("WITH ,") && in.at("=", 2)) in.next();
    if (at_option(in)) {
      options.push_back(option(in));
    } else if (in.accept("CLUSTER BY")) {
      options.push_back(cluster_by(in));
    } else if (at_frozen(in)) {
      options.push_back(frozen_where(in));
    } else if (in.at("COMMENT") && in.at(Token::Kind::String, 1)) {
      const Location location = in.next().location;
      options.push_back({"COMMENT", in.string(), true, location});
    } else if (in.accept("WITH MANAGED ACCESS")) {
      options.push_back({"MANAGED_ACCESS", "TRUE"});
    } else if (in.accept("COPY GRANTS")) {
      options.push_back({"COPY_GRANTS", "TRUE"});
    } else if (in.accept("COPY TAGS")) {
      options.push_back({"COPY_TAGS", "TRUE"});
    } else {
      return;
    }
  }
}

Error unsupported_kind(const Cursor& in, std::string_view verb) {
  std::string feature(verb);
  std::size_t ahead = 0;
  for (; in.at_any(kOtherKindWords, ahead); ++ahead) feature += " " + in.peek(ahead).value;
  // An instance of a class has the class's name as its kind, as in CREATE SNOWFLAKE.ML.FORECAST.
  for (; ahead > 0 && in.at(".", ahead) && in.at(Token::Kind::Word, ahead + 1); ahead += 2)
    feature += "." + in.peek(ahead + 1).value;
  return ahead == 0 ? in.unexpected() : unsupported(feature, in.location());
}

ObjectKind object_kind(Cursor& in, std::string_view verb) {
  if (in.accept("DYNAMIC ICEBERG TABLE")) return ObjectKind::DynamicTable;
  if (in.accept("ICEBERG TABLE")) return ObjectKind::Table;
  const std::optional<ObjectKind> kind = kind_at(in);
  if (!kind) throw unsupported_kind(in, verb);
  in.accept_any("STORAGE NOTIFICATION");
  in.expect(keyword_of(*kind));
  return *kind;
}

bool is_word_of_a_kind(std::string_view word) {
  return std::ranges::any_of(kObjectKinds, [&](const KindSyntax& kind) { return is_one_of(word, kind.keyword); }) ||
         is_one_of(word, kOtherKindWords) || is_one_of(word, "TEMPORARY EXCHANGE");
}

std::string plural_of(ObjectKind kind) {
  const std::string keyword(keyword_of(kind));
  return keyword.ends_with('Y') ? keyword.substr(0, keyword.size() - 1) + "IES" : keyword + 'S';
}

Create create(Cursor& in) {
  Create create{.or_replace = in.accept("OR REPLACE")};
  create.or_alter = !create.or_replace && in.accept("OR ALTER");
  const Location location = in.location();
  create.secure = in.accept("SECURE");
  // Snowpark's SCOPED objects end with the procedure that made them, and outside of one with the session.
  if (!in.accept_any("LOCAL GLOBAL") && in.at_any("TEMP TEMPORARY", 1)) in.accept("SCOPED");
  create.temporary = in.accept_any("TEMP TEMPORARY VOLATILE");
  create.transient = !create.temporary && in.accept("TRANSIENT");
  const bool iceberg = in.at("DYNAMIC ICEBERG");
  const bool is_external = in.at("ICEBERG TABLE");
  create.notifies = in.at("NOTIFICATION");
  create.kind = object_kind(in, "CREATE");
  create.if_not_exists = in.accept("IF NOT EXISTS");
  check_modifiers(create, location);
  create.name = in.name();
  if (!create.if_not_exists && in.accept("IF NOT EXISTS")) {
    create.if_not_exists = true;
    check_modifiers(create, location);
  }
  create.definition = is_external ? iceberg_table_definition(in, create, location) : definition(in, create);
  gather_attachments(create);
  create.copy_grants =
      std::erase_if(create.options, [](const Option& option) { return option.name == "COPY_GRANTS"; }) > 0;
  create.copy_tags = std::erase_if(create.options, [](const Option& option) { return option.name == "COPY_TAGS"; }) > 0;
  if (iceberg)
    std::erase_if(create.options, [](const Option& given) { return is_one_of(given.name, kIcebergOptions); });
  return create;
}

Drop drop(Cursor& in) {
  std::size_t words = 0;
  while (in.at_any(kOtherKindWords, words)) ++words;
  // No object of a kind that Firn lacks can exist, so a script's tear-down has nothing to do.
  if (words > 0 && in.at("IF EXISTS", words) && !kind_at(in) && !in.at("ICEBERG TABLE")) {
    while (!in.accept("IF EXISTS")) in.next();
    Drop drop{.name = in.name(), .if_exists = true, .of_lacking_kind = true};
    if (in.at("(")) in.skip_parentheses();
    in.accept_any("CASCADE RESTRICT");
    return drop;
  }
  Drop drop{.kind = object_kind(in, "DROP")};
  drop.if_exists = in.accept("IF EXISTS");
  drop.name = in.name();
  drop.signature = signature(in, drop.kind);
  drop.restrict = !in.accept("CASCADE") && in.accept("RESTRICT");
  return drop;
}

Undrop undrop(Cursor& in) {
  const ObjectKind kind = object_kind(in, "UNDROP");
  return {kind, in.name()};
}

Alter alter(Cursor& in) {
  const bool is_iceberg = in.at("ICEBERG TABLE");
  Alter alter{.kind = object_kind(in, "ALTER")};
  alter.if_exists = in.accept("IF EXISTS");
  const bool current =
      (alter.kind == ObjectKind::Warehouse || alter.kind == ObjectKind::User) && in.at_any("SET UNSET SUSPEND RESUME");
  if (alter.kind == ObjectKind::DynamicTable) {
    alter.names = in.list(&Cursor::name);
  } else if (!current) {
    alter.names.push_back(in.name());
  }
  if (is_iceberg && (in.at("REFRESH") || in.at("SET AUTO_REFRESH") || in.at("SET REFRESH_INTERVAL_SECONDS")))
    alter.kind = ObjectKind::Source;
  alter.signature = signature(in, alter.kind);
  if (alter.kind == ObjectKind::Sequence && !in.at_any("RENAME UNSET") && !in.at("SET TAG") && !in.at_end()) {
    in.accept("SET");
    sequence_options(in, alter.options);
  } else if (alter.kind == ObjectKind::ResourceMonitor && in.at_any("SET TRIGGERS NOTRIGGERS")) {
    in.accept("SET");
    monitor_options(in, alter.options);
    if (alter.options.empty()) throw in.unexpected();
  } else if (alter.kind == ObjectKind::Schema && in.at("MANAGED ACCESS", 1) && in.accept_any("ENABLE DISABLE")) {
    alter.action = Alter::Action::Set;
    alter.options.push_back({"MANAGED_ACCESS", in.previous().value == "ENABLE" ? "TRUE" : "FALSE"});
    in.expect("MANAGED ACCESS");
  } else {
    alter_action(in, alter);
  }
  return alter;
}

AlterSession alter_session(Cursor& in) {
  Alter alter;
  if (!property_action(in, alter)) throw unknown_action(in, "SESSION");
  return {std::move(alter.options)};
}

AlterAccount alter_account(Cursor& in) {
  Alter alter;
  const bool of_parameter = in.at_any("SET UNSET") && (in.at_any("= , ;", 2) || in.at(Token::Kind::End, 2));
  if (!of_parameter) throw unsupported("ALTER ACCOUNT, other than of a parameter", in.location());
  property_action(in, alter);
  return {std::move(alter.options)};
}

Alter comment_on(Cursor& in) {
  Alter alter{.if_exists = in.accept("IF EXISTS")};
  in.expect("ON");
  const bool column = in.accept("COLUMN");
  alter.kind = column ? ObjectKind::Table : object_kind(in, "COMMENT ON");
  Name& name = alter.names.emplace_back(in.name());
  if (column && name.parts.size() < 2) throw in.unexpected("Name the column as table.column.");
  alter.signature = signature(in, alter.kind);
  in.expect("IS");
  if (column) {
    alter.action = Alter::Action::Reshape;
    alter.changes.push_back(
        {TableChange::Kind::SetComment, {.name = {name.last(), name.location}, .comment = in.string()}});
    name.parts.pop_back();
    return alter;
  }
  const Location location = in.location();
  alter.options.push_back({"COMMENT", in.string(), true, location});
  return alter;
}

}  // namespace grammar
}  // namespace firn::sql
