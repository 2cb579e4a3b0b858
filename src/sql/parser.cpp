#include "sql/parser.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/words.h"
#include "sql/block_tracker.h"
#include "sql/grammar.h"
#include "sql/script.h"

namespace firn::sql {
namespace {

constexpr std::string_view kFirstWords =
    "SELECT WITH INSERT UPDATE DELETE MERGE TRUNCATE CREATE DROP ALTER USE SET UNSET SHOW DESC DESCRIBE CALL BEGIN "
    "COMMIT ROLLBACK GRANT REVOKE COPY UNDROP EXPLAIN";

Use use(Cursor& in) {
  if (in.at("DATABASE ROLE") && in.at_identifier(2))
    throw in.unexpected("A database role cannot be used directly. Grant it to a role, and use that.");
  for (const ObjectKind kind : {ObjectKind::Database, ObjectKind::Schema, ObjectKind::Warehouse, ObjectKind::Role}) {
    if (in.accept(keyword_of(kind))) return {kind, in.at(Token::Kind::String) ? parse_name(in.string()) : in.name()};
  }
  if (in.at("APPLICATION") && in.at_identifier(1)) throw unsupported("USE APPLICATION", in.location());
  return {std::nullopt, in.name()};
}

Identifiers variable_names(Cursor& in) { return in.at("(") ? in.identifier_list() : Identifiers{in.identifier()}; }

SetVariables set_variables(Cursor& in) {
  const bool several = in.at("(");
  SetVariables statement{variable_names(in)};
  in.expect("=");
  if (several && in.at_query()) {
    statement.values = grammar::query(in);
    return statement;
  }
  const Location location = in.location();
  Select select;
  for (ExprPtr& value : several ? in.parenthesized_list(grammar::expression) : Exprs{grammar::expression(in)}) {
    select.items.push_back({std::move(value)});
  }
  statement.values = std::make_shared<const Query>(Query{.body = std::move(select), .location = location});
  return statement;
}

std::optional<TransactionControl> transaction_control(Cursor& in) {
  if (in.accept_any("COMMIT ROLLBACK")) {
    const bool commit = in.previous().value == "COMMIT";
    in.accept("WORK");
    return commit ? TransactionControl::Commit : TransactionControl::Rollback;
  }
  if (in.accept("BEGIN")) {
    in.accept_any("WORK TRANSACTION");
  } else if (!in.accept("START TRANSACTION")) {
    return std::nullopt;
  }
  if (in.accept("NAME")) in.identifier();
  return TransactionControl::Begin;
}

ExplainFormat explain_format(Cursor& in) {
  if (in.accept("USING JSON")) return ExplainFormat::Json;
  if (in.accept("USING TEXT")) return ExplainFormat::Text;
  if (in.accept("USING")) in.expect("TABULAR");
  return ExplainFormat::Tabular;
}

ExplainPlan explain_plan(Cursor& in) {
  const ExplainFormat format = explain_format(in);
  const Location start = in.location();
  if (in.at_any("SELECT WITH VALUES (")) return {format, grammar::query(in)};
  if (in.accept("UPDATE")) return {format, grammar::update(in)};
  if (in.accept("DELETE")) return {format, grammar::delete_from(in)};
  if (in.accept("MERGE")) return {format, grammar::merge(in)};
  if (in.accept("INSERT") && !grammar::at_multi_insert(in)) return {format, grammar::insert(in)};
  throw unsupported("EXPLAIN of anything but a query, DML on one table, or a dynamic table", start);
}

Statement::Node explain(Cursor& in) {
  const Location start = in.location();
  if (in.accept("ANALYZE DYNAMIC TABLE")) return Explain{.table = in.name(), .is_measured = true};
  if (!in.at_any("PHYSICAL DYNAMIC CREATE")) return explain_plan(in);
  const bool is_physical = in.accept("PHYSICAL");
  if (in.accept("DYNAMIC TABLE")) return Explain{in.name(), is_physical};
  if (in.accept("CREATE")) {
    Create create = grammar::create(in);
    if (create.as<DynamicTableDefinition>() != nullptr) return Explain{std::move(create), is_physical};
  }
  throw unsupported(fmt::format("EXPLAIN {} of anything but a dynamic table", is_physical ? "PHYSICAL" : "CREATE"),
                    start);
}

ExplainChanges explain_changes(Cursor& in) {
  ExplainChanges explain{explain_format(in)};
  const Location start = in.location();
  if (in.accept("CREATE")) {
    explain.statement = grammar::create(in);
  } else if (in.accept("ALTER")) {
    explain.statement = grammar::alter(in);
  } else if (in.accept("DROP")) {
    explain.statement = grammar::drop(in);
  }
  if (std::visit([](const auto& statement) { return statement.kind; }, explain.statement) != ObjectKind::DynamicTable)
    throw unsupported("EXPLAIN CHANGES of anything but CREATE, ALTER or DROP DYNAMIC TABLE", start);
  return explain;
}

AnonymousBlock anonymous_block(Cursor& in) {
  const Location start = in.location();
  const AnonymousBlock block{grammar::skip_statement(in), start};
  parse_script(block.text, {.conventions = in.reading().conventions, .start = start, .strict = in.reading().strict},
               {});
  return block;
}

ExecuteTask execute_task(Cursor& in) {
  ExecuteTask statement{in.name()};
  in.refuse({"RETRY LAST"});
  if (in.accept("USING CONFIG")) {
    in.expect("=");
    statement.config = in.string();
  }
  return statement;
}

/// Whether the statement's `:name` and `?` belong to a script, so that a client binds none of them.
bool holds_script(const Statement::Node& node) {
  if (const auto* alter = std::get_if<Alter>(&node)) return alter->task.statement.has_value();
  const auto* create = std::get_if<Create>(&node);
  return std::holds_alternative<AnonymousBlock>(node) ||
         (create != nullptr && (create->kind == ObjectKind::Procedure || create->kind == ObjectKind::Task ||
                                create->kind == ObjectKind::Alert));
}

bool begins_statement(const Token& token) {
  return token.kind == Token::Kind::Word && is_one_of(token.value, kFirstWords);
}

void expect_statement_end(Cursor& in) {
  if (!in.at_end()) {
    // The next statement's first word may have been read as an alias.
    const Token& word = begins_statement(in.peek()) ? in.peek() : in.previous();
    if (!begins_statement(word) || (&word != &in.peek() && word.value == "DESC")) throw in.unexpected();
    throw syntax_error(word.location, word.text, "A ';' is missing between two statements.");
  }
  while (in.accept(";")) {
  }
  if (!in.at(Token::Kind::End)) {
    throw Error(errc::kStatementCount, "The text has several statements, and one was expected.", in.location());
  }
}

template <class Parse>
auto parse_whole(std::string_view text, const Reading& reading, const Parse& parse) {
  Cursor in(text, reading, {});
  auto tree = parse(in);
  if (!in.at(Token::Kind::End)) throw in.unexpected();
  return tree;
}

}  // namespace

Statement::Node grammar::statement(Cursor& in) {
  refuse_bare_values(in);
  if (at_block(in)) return anonymous_block(in);
  if (auto procedure = anonymous_procedure(in)) return *std::move(procedure);
  if (in.at_any("SELECT WITH VALUES (")) return query(in);
  if (in.accept("INSERT")) return at_multi_insert(in) ? Statement::Node(multi_insert(in)) : insert(in);
  if (in.accept("UPDATE")) return update(in);
  if (in.accept("DELETE")) return delete_from(in);
  if (in.accept("MERGE")) return merge(in);
  if (in.accept("TRUNCATE")) return truncate(in);
  if (in.accept("CREATE")) return create(in);
  if (in.accept("DROP")) return drop(in);
  if (!in.at("ALTER SESSION POLICY") && in.accept("ALTER SESSION")) return alter_session(in);
  if (in.accept("ALTER ACCOUNT")) return alter_account(in);
  if (in.accept("UNDROP")) return undrop(in);
  if (auto change = alter_access_token(in)) return *std::move(change);
  if (auto listing = show_access_tokens(in)) return *std::move(listing);
  if (in.accept("ALTER")) return alter(in);
  if (in.accept("EXECUTE TASK")) return execute_task(in);
  if (in.accept("EXECUTE ALERT")) return ExecuteAlert{in.name()};
  if (in.accept("COMMENT")) return comment_on(in);
  if (in.accept("COPY INTO")) return copy_into(in);
  if (in.accept("COPY FILES")) return copy_files(in);
  if (auto command = file_command(in)) return *std::move(command);
  if (in.at_any("GRANT REVOKE")) return grant_or_revoke(in);
  if (in.accept("USE SECONDARY")) return use_secondary_roles(in);
  if (in.accept("USE")) return use(in);
  if (in.accept("SET")) return set_variables(in);
  if (in.accept("UNSET")) return SetVariables{variable_names(in)};
  if (in.accept("SHOW")) return in.at("GRANTS") || in.at("FUTURE GRANTS") ? Statement::Node(show_grants(in)) : show(in);
  if (in.accept_any("DESC DESCRIBE")) return describe(in);
  if (in.accept("EXPLAIN CHANGES")) return explain_changes(in);
  if (in.accept("EXPLAIN")) return sql::explain(in);
  if (in.accept("CALL")) return CallProcedure{call(in, in.name())};
  if (const auto control = transaction_control(in)) return *control;
  if (in.accept("EXECUTE IMMEDIATE")) return execute_immediate(in);
  if (in.at_any("LET IF FOR WHILE REPEAT LOOP RETURN RAISE"))
    throw in.unexpected("A statement of Snowflake Scripting needs BEGIN and END around it.");
  if (in.accept("EXECUTE")) {
    in.refuse({"JOB SERVICE", "USING POLICY_CONTEXT"});
    throw unsupported_kind(in, "EXECUTE");
  }
  in.refuse({"DEFINE"});
  throw in.unexpected();
}

Statement parse_statement(std::string_view text, const VariableText& variables, const Reading& reading) {
  Cursor in(text, reading, variables);
  if (in.at_end()) throw compilation_error(errc::kEmptyStatement, "Empty SQL statement.");
  const Token& first = in.peek();
  Statement parsed{grammar::statement(in), in.text_from(first), in.bind_count()};
  expect_statement_end(in);
  if (holds_script(parsed.node)) parsed.bind_count = 0;
  return parsed;
}

void check_syntax(std::string_view text, Reading reading) {
  bool needs_value = false;
  const VariableText stand_in = [&](const Identifier& /*name*/) {
    needs_value = true;
    return std::string("X");
  };
  try {
    for (const PipeStep& step : pipe_steps(text, reading.start)) {
      reading.start = step.start;
      parse_statement(step.text, stand_in, reading);
      ++reading.piped;
    }
  } catch (const Error& error) {
    if (error.code() == errc::kSyntax && !needs_value) throw;
  }
}

QueryPtr parse_query(std::string_view text, Location start, const Conventions& conventions) {
  return parse_whole(text, {conventions, 0, start}, grammar::query);
}

Statement::Node parse_refresh_statement(std::string_view text, Location start, const Conventions& conventions) {
  return parse_whole(text, {conventions, 0, start}, grammar::statement);
}

ExprPtr parse_expression(std::string_view text, const Conventions& conventions) {
  return parse_whole(text, {conventions}, grammar::expression);
}

ExprPtr parse_expression(std::string_view text, const VariableText& variables, const Reading& reading) {
  Cursor in(text, reading, variables);
  ExprPtr tree = grammar::expression(in);
  if (!in.at(Token::Kind::End)) throw in.unexpected();
  return tree;
}

ExprPtr parse_function_body(std::string_view text, const Conventions& conventions) {
  return parse_whole(text, {conventions}, grammar::function_body);
}

std::vector<PipeStep> pipe_steps(std::string_view text, Location start) {
  std::vector<PipeStep> steps{{text, start}};
  if (text.find("->>") == std::string_view::npos) return steps;
  const std::vector<Token> tokens = tokenize(text, start);
  BlockTracker blocks;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    blocks.take(tokens[i]);
    if (tokens[i].kind != Token::Kind::Symbol || tokens[i].value != "->>" || blocks.is_inside()) continue;
    blocks = {};
    steps.back().text = {steps.back().text.data(), tokens[i].text.data()};
    steps.push_back({{tokens[i + 1].text.data(), text.data() + text.size()}, tokens[i + 1].location});
  }
  return steps;
}

Type parse_type(std::string_view text) { return parse_whole(text, {}, grammar::type); }

Name parse_name(std::string_view text) {
  Cursor in(text, {}, {});
  Name name;
  while (in.at(Token::Kind::Word) || in.at(Token::Kind::QuotedName)) {
    name.parts.push_back(in.next().value);
    if (in.at(Token::Kind::End)) return name;
    if (!in.accept(".")) break;
    if (name.parts.size() == 1 && in.accept(".")) name.parts.emplace_back("PUBLIC");
  }
  throw compilation_error(errc::kInvalidIdentifier, fmt::format("invalid identifier '{}'", text));
}

}  // namespace firn::sql
