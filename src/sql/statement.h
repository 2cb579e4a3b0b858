#pragma once

#include "sql/external_system.h"
#include "sql/language.h"
#include "sql/object_kind.h"
#include "sql/query.h"

// The syntax tree of statements.
namespace firn::sql {

/// The table that a DML statement changes.
struct Target {
  Name name;
  std::optional<std::string> alias;
};
struct Assignment {
  Identifier column;
  ExprPtr value;
};

/// The clauses with which INSERT OVERWRITE replaces only some rows.
struct Deleting {
  std::optional<std::string> target_alias;
  /// The relation of USING, which both the condition and the inserted query can read.
  std::optional<CommonTable> delta;
  ExprPtr where;
};
struct Insert {
  Name table;
  bool overwrite = false;
  Identifiers columns;
  QueryPtr rows;
  std::optional<Deleting> deleting;
};
/// INSERT ALL and INSERT FIRST.
struct MultiInsert {
  struct Into {
    Name table;
    Identifiers columns;
    Exprs values;  ///< If this is empty, the query's columns are inserted.
  };
  struct Branch {
    ExprPtr condition;  ///< This is null for ELSE, or where there is no WHEN.
    std::vector<Into> targets;
  };
  bool overwrite = false;
  bool first_only = false;
  std::vector<Branch> branches;
  QueryPtr rows;
};
struct Update {
  Target target;
  std::vector<Assignment> assignments;
  TableRefPtr from;
  ExprPtr where;
};
struct Delete {
  Target target;
  TableRefPtr from;
  ExprPtr where;
};
struct MergeClause {
  enum class Action : std::uint8_t { Insert, Update, Delete };
  Action action{};
  Location location;
  ExprPtr condition;
  Identifiers columns;  ///< The list may be empty for Insert.
  Exprs values;
  bool all_by_name = false;
};
struct Merge {
  Target target;
  TableRefPtr source;
  ExprPtr on;
  std::vector<MergeClause> clauses;
};
struct Truncate {
  Name table;
  bool if_exists = false;
};

/// A tag or policy to put on an object or on one of its columns, or to take off.
struct Attachment {
  /// This is Tag, MaskingPolicy or RowAccessPolicy.
  ObjectKind kind{};
  bool removes = false;
  /// A removal without a name takes off whichever policy is there.
  Name name;
  std::string value;  ///< Only a tag has a value.
  std::optional<Identifier> column;
  Identifiers arguments;  ///< The columns of USING or ON.
  bool force = false;
};
using Attachments = std::vector<Attachment>;

/// `NAME = value`. CLUSTER BY is the option CLUSTER_BY, with the text of its keys.
struct Option {
  std::string name;
  /// The value is a word in upper case, a quoted name, a number or a string's contents. UNSET gives none.
  std::optional<std::string> value;
  bool is_string = false;
  Location location;
  /// Attachments come among the options of CREATE, and the parser then moves them to `Create::attachments`.
  Attachments attachments;
};
using Options = std::vector<Option>;

struct ColumnDefinition {
  Identifier name;
  Type type;  ///< The type is of kind Null if none was given.
  bool not_null = false;
  ExprPtr default_value;
  std::string comment;
  /// If the column has AUTOINCREMENT, this holds any of its START, INCREMENT and ORDER.
  std::optional<Options> identity;
  Attachments attachments;
};

/// A function or a procedure.
struct RoutineDefinition {
  std::vector<ColumnDefinition> parameters;
  /// The positions of a procedure's OUT parameters.
  std::vector<std::size_t> outputs;
  Type result;
  bool returns_table = false;
  std::vector<ColumnDefinition> columns;  ///< The columns of RETURNS TABLE, which a procedure may leave out.
  Language language = Language::Sql;
  std::string body;
  bool immutable = false;
  bool memoizable = false;
  bool not_null = false;
  bool strict = false;
};

struct PolicyDefinition {
  std::vector<ColumnDefinition> parameters;
  Type result;
  std::string body;
};

/// The types of a function's parameters, which tell it from others of its name.
using Signature = std::vector<Type>;

struct KeyDefinition {
  enum class Kind : std::uint8_t { Primary, Unique, Foreign, Check };
  Kind kind{};
  std::string name;
  Identifiers columns;
  std::string references;
  std::string condition;     ///< The condition of a Check as typed. A Check has no `columns`.
  std::optional<bool> rely;  ///< RELY or NORELY, if either was given.
};

/// The source of CLONE, BACKFILL FROM or CREATE STREAM.
struct Origin {
  Name name;
  std::optional<TimePoint> at;
  ObjectKind kind = ObjectKind::Table;
};

/// The clauses of CREATE and ALTER for a task or an alert, as typed. An alert's action is `statement`.
struct TaskClauses {
  std::vector<Name> after;
  std::optional<std::string> condition, statement;
};

/// The parenthesized list after the name of a table, view or dynamic table.
struct ColumnList {
  std::vector<ColumnDefinition> columns;
  std::vector<KeyDefinition> keys;
};

/// The query of a view or dynamic table, which the catalog keeps as text.
struct StoredQuery {
  std::string_view text;
  Location location;
};

struct TableDefinition : ColumnList {
  std::optional<Name> like;
  QueryPtr template_query;  ///< The query of USING TEMPLATE, if any.
  QueryPtr query;           ///< The query of AS SELECT, if any.
};

struct ViewDefinition : ColumnList {
  StoredQuery query;
};

struct DynamicTableDefinition : ColumnList {
  /// The query of AS, or the statement of REFRESH USING if `is_custom` is set.
  StoredQuery query;
  bool is_custom = false;
  std::optional<Origin> backfill;
  std::optional<TimePoint> start_at;
  std::string_view start_text;  ///< The parentheses of START AT, as typed.
};

struct StreamDefinition {
  Origin source;
};

struct PipeDefinition {
  StoredQuery copy;
};

/// A source or a sink. Its lists, such as TABLES, are among the options as JSON arrays.
struct ConnectorDefinition {
  ExternalSystem system{};
  Name table;  ///< Only a sink has a table to read.
};

struct CloneDefinition {
  Origin source;
};

struct Create {
  /// The clauses that only one kind of object has. It is empty for the kinds that take nothing but options.
  using Definition = std::variant<std::monostate, CloneDefinition, TableDefinition, ViewDefinition,
                                  DynamicTableDefinition, StreamDefinition, TaskClauses, RoutineDefinition,
                                  PolicyDefinition, PipeDefinition, ConnectorDefinition>;

  ObjectKind kind{};
  Name name;
  bool or_replace = false;
  bool or_alter = false;
  bool if_not_exists = false;
  bool temporary = false;
  bool transient = false;
  bool secure = false;
  bool copy_grants = false;
  bool copy_tags = false;
  bool notifies = false;  ///< Whether the kind was given as NOTIFICATION INTEGRATION.
  Options options;
  Definition definition;
  Attachments attachments;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&definition);
  }
};
struct Drop {
  ObjectKind kind{};
  Name name;
  bool if_exists = false;
  Signature signature;
  /// This is set for DROP ... IF EXISTS of a kind that Firn lacks, such as a share. Then `kind` means nothing.
  bool of_lacking_kind = false;
  bool restrict = false;
};

struct Undrop {
  ObjectKind kind{};
  Name name;
};

/// One change to a table's columns or keys.
struct TableChange {
  enum class Kind : std::uint8_t {
    AddColumn,
    DropColumn,
    RenameColumn,
    SetType,
    SetNullable,
    SetDefault,
    SetComment,
    AddKey,
    DropKey,
    RenameKey
  };
  Kind kind{};
  /// The column's name, and whatever is to be set.
  ColumnDefinition column;
  /// A key to drop has a name, or else a kind and any columns.
  KeyDefinition key;
  std::string new_name;
  /// Whether IF EXISTS or IF NOT EXISTS was given.
  bool optional = false;
  bool restrict = false;
};

/// An ALTER statement. COMMENT ON is parsed to one too.
struct Alter {
  enum class Action : std::uint8_t { Set, Suspend, Resume, Refresh, Rename, Swap, Reshape, Modify, Remove, Attach };
  ObjectKind kind{};
  std::vector<Name> names;  ///< Only Refresh has several names. None means the current warehouse or user.
  bool if_exists = false;
  Action action{};
  Options options;
  Name other;                        ///< The second name of Rename and Swap.
  std::vector<TableChange> changes;  ///< Only Reshape has these.
  TaskClauses task;                  ///< Only Modify and Remove have these.
  Attachments attachments;           ///< Only Attach has these.
  Signature signature;
};
// In the options of these statements, and of stages and file formats, a list is a JSON array, and nested options are a
// JSON object. A format's name is nested as FORMAT_NAME.

struct CopyIntoTable {
  Name table;
  Identifiers columns;
  StageTable source;
  /// The source's alias and the select list, if the COPY has a transformation.
  std::optional<std::string> alias;
  std::vector<SelectItem> items;
  Options options;
};

/// COPY INTO a stage.
struct Unload {
  StageLocation stage;
  QueryPtr rows;
  bool partitioned = false;  ///< The last column of `rows` is that of PARTITION BY.
  Options options;
};

struct CopyFiles {
  StageLocation target;
  /// A query gives each file's location, and perhaps its new name.
  std::variant<StageLocation, QueryPtr> source;
  Options options;
};

struct FileCommand {
  enum class Verb : std::uint8_t { Put, Get, List, Remove };
  Verb verb{};
  std::string local;  ///< The local path, without `file://`.
  StageLocation stage;
  Options options;
};

struct Use {
  std::optional<ObjectKind> kind;
  Name name;
};

struct SetVariables {
  Identifiers names;
  QueryPtr values;  ///< The query gives one row, with a column for each name. It is null for UNSET.
};

struct Show {
  /// What SHOW can list besides the objects of one kind.
  enum class Listing : std::uint8_t {
    Objects,
    Columns,
    Parameters,
    Variables,
    PrimaryKeys,
    UniqueKeys,
    ImportedKeys,
    ExportedKeys,
    Indexes,
    UserFunctions,
    UserProcedures,
    IcebergTables,
    Transactions,
    Locks,
    LackingKind,
  };
  using Subject = std::variant<ObjectKind, Listing>;
  /// Any is a bare name after IN.
  enum class Scope : std::uint8_t { Default, Account, Database, Schema, Relation, Any };
  Subject subject;
  bool terse = false;
  bool history = false;
  std::optional<std::string> like;
  Scope scope = Scope::Default;
  Name scope_name;  ///< A name without parts means the current database or schema.
  std::string starts_with;
  std::optional<std::size_t> limit;
  std::optional<std::string> from;
  /// For Parameters, the kind of object that `scope_name` means. It is empty for the session and the account.
  std::optional<ObjectKind> holder;
  /// For LackingKind, the kind as SHOW spells it, such as `NETWORK RULES`.
  std::string lacking;
  /// For integrations, STORAGE or NOTIFICATION if only those are to be listed.
  std::string category;

  [[nodiscard]] bool lists(Subject wanted) const { return subject == wanted; }
};
struct Describe {
  ObjectKind kind{};
  Name name;
  Signature signature;
};
/// EXPLAIN [PHYSICAL] {DYNAMIC TABLE name | CREATE DYNAMIC TABLE ...}, or EXPLAIN ANALYZE DYNAMIC TABLE name
struct Explain {
  std::variant<Name, Create> table;
  bool is_physical = false;
  bool is_measured = false;
};
enum class ExplainFormat : std::uint8_t { Tabular, Json, Text };

/// EXPLAIN of a query or of DML.
struct ExplainPlan {
  ExplainFormat format{};
  std::variant<QueryPtr, Insert, Update, Delete, Merge> statement;
};

/// EXPLAIN CHANGES of a statement on a dynamic table.
struct ExplainChanges {
  ExplainFormat format{};
  std::variant<Create, Alter, Drop> statement;
};
struct CallProcedure {
  Call call;
  /// The procedure of WITH ... AS PROCEDURE, which exists for this call alone.
  std::shared_ptr<const Create> anonymous;

  [[nodiscard]] bool is_of_system() const {
    return !anonymous && call.name.parts.size() == 1 && call.name.last().starts_with("SYSTEM$");
  }
};

/// [DECLARE ...] BEGIN ... END as a statement. sql/script.h parses its text.
struct AnonymousBlock {
  std::string_view text;
  Location start;
};

struct ExecuteImmediate {
  ExprPtr text;
  Exprs arguments;  ///< The values of USING.
};

/// EXECUTE IMMEDIATE FROM.
struct ExecuteFile {
  /// A location that starts with `@`, or a path from the file that is running.
  std::string path;
  Location location;
  /// The names and values of USING, for the file's template.
  std::vector<std::pair<std::string, ExprPtr>> variables;
  bool dry_run = false;
};

struct AlterSession {
  Options options;
};

struct AlterAccount {
  Options options;
};
struct ExecuteTask {
  Name name;
  std::optional<std::string> config;
};
struct ExecuteAlert {
  Name name;
};

/// GRANT or REVOKE of privileges.
struct Grant {
  /// Privileges on the SNOWFLAKE database, and its roles, count as on the account.
  enum class On : std::uint8_t { Account, Object, All, Future };
  bool revoke = false;
  /// The privileges, such as `CREATE TABLE` or `OWNERSHIP`. The list is empty for ALL.
  Identifiers privileges;
  On on{};
  /// This is empty for all or future objects of a kind that Firn lacks.
  std::optional<ObjectKind> kind;
  ObjectKind container{};  ///< For All and Future, the kind of container that `name` is.
  Name name;
  Name role;
  ObjectKind role_kind = ObjectKind::Role;  ///< This is Role or DatabaseRole.
  /// Whether WITH GRANT OPTION or GRANT OPTION FOR was given.
  bool option = false;
  bool cascade = false;
  /// For OWNERSHIP: COPY CURRENT GRANTS is true, and REVOKE CURRENT GRANTS false.
  std::optional<bool> keep_grants;
  Signature signature;
};

/// GRANT or REVOKE of roles.
struct GrantRole {
  bool revoke = false;
  ObjectKind kind = ObjectKind::Role;  ///< This is Role or DatabaseRole.
  std::vector<Name> roles;
  ObjectKind grantee_kind = ObjectKind::Role;
  Name grantee;
  /// Whether WITH GRANT OPTION or GRANT OPTION FOR was given, which only a database role takes.
  bool option = false;
};

struct ShowGrants {
  enum class Form : std::uint8_t { On, To, Of, FutureIn, FutureTo };
  Form form{};
  /// This is empty for ON ACCOUNT, and for the current user.
  std::optional<ObjectKind> kind;
  Name name;
  Signature signature;
};

struct UseSecondaryRoles {
  bool all = false;
  std::vector<Name> roles;
};

/// ALTER USER ... PROGRAMMATIC ACCESS TOKEN.
struct AlterAccessToken {
  enum class Action : std::uint8_t { Add, Rotate, Set, Rename, Remove };
  Action action{};
  std::optional<Name> user;  ///< This is empty for the current user.
  bool if_user_exists = false;
  bool if_not_exists = false;
  Identifier token, new_name;
  Options options;
};
struct ShowAccessTokens {
  std::optional<Name> user;  ///< This is empty for the current user.
};

enum class TransactionControl : std::uint8_t { Begin, Commit, Rollback };

struct Statement {
  using Node =
      std::variant<QueryPtr, CopyIntoTable, Unload, FileCommand, Insert, Update, Delete, Merge, Truncate, Create, Drop,
                   Undrop, Alter, ExecuteTask, Use, SetVariables, Show, Describe, Explain, CallProcedure,
                   TransactionControl, MultiInsert, ExecuteImmediate, AlterSession, AlterAccount, Grant, GrantRole,
                   ShowGrants, UseSecondaryRoles, AlterAccessToken, ShowAccessTokens, ExplainChanges, AnonymousBlock,
                   ExecuteFile, ExplainPlan, CopyFiles, ExecuteAlert>;
  Node node;
  std::string_view text;  ///< The statement's text, from its first token to its last.
  std::size_t bind_count = 0;
};

}  // namespace firn::sql
