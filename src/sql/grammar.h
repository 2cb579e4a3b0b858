#pragma once

#include "sql/cursor.h"

// The rules that the parser's files share. Each reads one construct from the cursor.
namespace firn::sql::grammar {

// parse_operators.cpp
ExprPtr expression(Cursor& in);
/// Reads an expression, and includes any parentheses around it in its text.
ExprPtr expression_with_text(Cursor& in);
/// Reads an expression without comparisons and logic.
ExprPtr arithmetic(Cursor& in);
/// Makes a node that spans from `first` to the last token taken.
ExprPtr make_expr(const Cursor& in, const Token& first, Expr::Node node);
ExprPtr make_call(const Cursor& in, const Token& first, std::string function, Exprs args);

// parse_operands.cpp
/// Reads a literal, name, call or parenthesis, with its paths and `::` casts.
ExprPtr operand(Cursor& in);
/// Reads the arguments of a call and the clauses after them.
Call call(Cursor& in, Name name);
/// Reads `*` or `t.*` with its options, or else an expression.
ExprPtr star_or_expression(Cursor& in);
/// Reads what follows ORDER BY.
OrderBy order_items(Cursor& in);
/// Reads the direction that follows `key`. A star as the key stands for ORDER BY ALL.
OrderItem order_item(Cursor& in, ExprPtr key);

// parse_type.cpp
Type type(Cursor& in);

// parse_query.cpp
QueryPtr query(Cursor& in);
/// Reads VALUES and its rows.
QueryPtr values(Cursor& in);
/// Refuses VALUES in place of a query, if the reading is strict.
void refuse_bare_values(const Cursor& in);
ExprPtr value_or_default(Cursor& in);
/// Takes the comma that comes next, and returns whether the list goes on. A select list or FROM may end in one.
bool accept_list_comma(Cursor& in);
SelectItem select_item(Cursor& in);

// parse_from.cpp
TableRefPtr from_list(Cursor& in);
TableRefPtr table(Cursor& in);
std::optional<std::string> table_alias(Cursor& in);

// The statements start after their first keyword.
// parser.cpp
/// Reads a whole statement, including its first keyword.
Statement::Node statement(Cursor& in);

// parse_dml.cpp
Insert insert(Cursor& in);
bool at_multi_insert(const Cursor& in);
MultiInsert multi_insert(Cursor& in);
Update update(Cursor& in);
Delete delete_from(Cursor& in);
Merge merge(Cursor& in);
Truncate truncate(Cursor& in);

// parse_ddl.cpp
Create create(Cursor& in);
/// Adds the `NAME = value` options that come next.
void create_options(Cursor& in, Options& options);
Drop drop(Cursor& in);
Undrop undrop(Cursor& in);
Alter alter(Cursor& in);
Alter comment_on(Cursor& in);
AlterSession alter_session(Cursor& in);
AlterAccount alter_account(Cursor& in);
/// Refuses the kinds that Firn lacks, naming them after `verb`.
ObjectKind object_kind(Cursor& in, std::string_view verb);
/// Returns whether some kind of object, in Firn or only in Snowflake, has this word in its name.
bool is_word_of_a_kind(std::string_view word);
/// Returns the kind as SHOW and GRANT spell many of it, such as `DYNAMIC TABLES`. A final Y becomes IES.
std::string plural_of(ObjectKind kind);
/// Refuses `verb` and the kind of object that comes next, or gives a syntax error if Snowflake has no such kind.
Error unsupported_kind(const Cursor& in, std::string_view verb);

// parse_columns.cpp
void column_definitions(Cursor& in, ColumnList& list);
/// Adds to `keys` those that are declared with the column.
ColumnDefinition column_definition(Cursor& in, std::vector<KeyDefinition>& keys);
/// Reads DEFERRABLE, ENFORCED and similar properties, and returns whether they say RELY or NORELY. The others are
/// ignored, since keys are never enforced.
std::optional<bool> constraint_properties(Cursor& in);
bool at_key(const Cursor& in);
KeyDefinition key_definition(Cursor& in);

// parse_alter_table.cpp
/// Reads ADD, DROP, RENAME, ALTER or MODIFY of columns and keys. Returns no changes if none of them comes next.
std::vector<TableChange> table_changes(Cursor& in);

// parse_access.cpp
/// Reads GRANT or REVOKE, including that keyword.
Statement::Node grant_or_revoke(Cursor& in);
ShowGrants show_grants(Cursor& in);
UseSecondaryRoles use_secondary_roles(Cursor& in);
/// Each of these reads a statement from its first keyword, or reads nothing if it is of another kind.
std::optional<AlterAccessToken> alter_access_token(Cursor& in);
std::optional<ShowAccessTokens> show_access_tokens(Cursor& in);

// parse_monitor.cpp
/// Adds the properties of a resource monitor. TRIGGERS becomes an option with the words of each percentage and action.
void monitor_options(Cursor& in, Options& options);

// parse_task.cpp
/// Reads what follows the name in CREATE TASK.
TaskClauses task_definition(Cursor& in, Options& options);
/// Reads an action that only a task has, and returns whether there was one.
bool task_action(Cursor& in, Alter& alter);
/// These two do the same for an alert.
TaskClauses alert_definition(Cursor& in);
bool alert_action(Cursor& in, Alter& alter);
/// Reads WEBHOOK_HEADERS, whose value becomes a JSON object.
Option webhook_headers(Cursor& in);

// parse_connectors.cpp
/// Reads what follows the name in CREATE SOURCE or CREATE SINK.
ConnectorDefinition connector_definition(Cursor& in, ObjectKind kind, Options& options);
/// Reads the list of TABLES, TEXT_COLUMNS or KEY, including that word.
Option connector_list(Cursor& in);

// parse_history.cpp
/// Reads AT (...) or BEFORE (...), if one comes next.
std::optional<TimePoint> time_point(Cursor& in);
/// Reads AT or BEFORE, and CHANGES (...) with its END, into `table`.
void history_clauses(Cursor& in, NamedTable& table);
/// Reads what follows START AT.
TimePoint start_point(Cursor& in);
Origin origin(Cursor& in);

// parse_governance.cpp
/// Refuses an attachment of a kind that Firn lacks, if one comes next.
void refuse_attachments(const Cursor& in);
/// Adds the `[WITH] TAG (...)` or policy that comes next, and returns whether there was one.
bool attachment(Cursor& in, Attachments& attachments);
/// Does the same among the options of CREATE.
bool attachment_option(Cursor& in, Options& options);
/// Reads an action of ALTER that attaches or detaches, or that only a policy or tag has. Returns whether there was one.
bool governance_action(Cursor& in, Alter& alter);
/// Reads what follows the name in the CREATE of a policy.
PolicyDefinition policy_definition(Cursor& in);
/// Adds ALLOWED_VALUES as an option, whose value is a JSON array, if it comes next.
void allowed_values(Cursor& in, Options& options);

// parse_scripting.cpp
/// Returns whether a block of Snowflake Scripting comes next, and not the BEGIN of a transaction.
bool at_block(const Cursor& in);
/// Takes the tokens of one statement or block, up to its `;`, and returns their text.
std::string_view skip_statement(Cursor& in);
/// Reads what follows EXECUTE IMMEDIATE.
Statement::Node execute_immediate(Cursor& in);

// parse_files.cpp
Option file_option(Cursor& in);
void file_options(Cursor& in, Options& options);
/// Reads an action that only a stage or file format has, and returns whether there was one.
bool file_object_action(Cursor& in, Alter& alter);
bool at_stage(const Cursor& in);
StageTable stage_table(Cursor& in);
/// Turns the FILES => ('a', 'b') of INFER_SCHEMA into one string, a JSON array.
void list_file_names(Call& call);
/// Reads what follows COPY INTO.
Statement::Node copy_into(Cursor& in);
/// Reads the AS of CREATE PIPE, and its statement.
PipeDefinition pipe_definition(Cursor& in);
/// Reads what follows COPY FILES.
CopyFiles copy_files(Cursor& in);
/// Reads PUT, GET, LIST or REMOVE, if one comes next.
std::optional<FileCommand> file_command(Cursor& in);

// parse_routines.cpp
/// Adds the START, INCREMENT, ORDER and COMMENT of a sequence, in any of their spellings.
void sequence_options(Cursor& in, Options& options);
/// Reads what follows AUTOINCREMENT or IDENTITY.
Options identity_options(Cursor& in);
/// Reads `(name type, ...)`.
std::vector<ColumnDefinition> typed_names(Cursor& in);
/// Reads what follows the name in CREATE FUNCTION or CREATE PROCEDURE. EXECUTE AS becomes the option EXECUTE_AS.
RoutineDefinition routine_definition(Cursor& in, ObjectKind kind, Options& options);
/// Adds EXECUTE AS to the options if it comes next, and returns whether it did.
bool execute_as(Cursor& in, Options& options);
/// Reads WITH ... AS PROCEDURE and its CALL, if they come next.
std::optional<CallProcedure> anonymous_procedure(Cursor& in);
ExprPtr function_body(Cursor& in);
/// Reads the parameter types after a function's or procedure's name. It reads nothing for another kind of object.
Signature signature(Cursor& in, ObjectKind kind);

// parse_show.cpp
Show show(Cursor& in);
Describe describe(Cursor& in);

}  // namespace firn::sql::grammar
