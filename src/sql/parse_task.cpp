// Parses the clauses of CREATE TASK and ALTER TASK.

#include "sql/grammar.h"
#include "sql/parser.h"

namespace firn::sql::grammar {
namespace {

/// Reads a task's body. It is parsed now, so that a mistake in it does not wait for the first run.
std::string body(Cursor& in) {
  const Token& first = in.peek();
  const Cursor::Nesting nesting(in);
  const Statement::Node node = statement(in);
  const auto* immediate = std::get_if<ExecuteImmediate>(&node);
  const Literal* text = immediate != nullptr ? immediate->text->literal(Literal::Kind::String) : nullptr;
  if (text != nullptr) check_syntax(text->value, {in.reading().conventions});
  return std::string(in.text_from(first));
}

std::string condition(Cursor& in) { return std::string(expression_with_text(in)->text); }

}  // namespace

TaskClauses task_definition(Cursor& in, Options& options) {
  TaskClauses task;
  for (;;) {
    create_options(in, options);
    if (in.accept("AFTER")) {
      task.after = in.list(&Cursor::name);
    } else if (in.accept("WHEN")) {
      task.condition = condition(in);
    } else {
      break;
    }
  }
  in.expect("AS");
  task.statement = body(in);
  return task;
}

bool task_action(Cursor& in, Alter& alter) {
  if (!in.at_any("ADD MODIFY REMOVE")) return false;
  alter.action = in.at("REMOVE") ? Alter::Action::Remove : Alter::Action::Modify;
  if (in.accept("ADD AFTER") || in.accept("REMOVE AFTER")) {
    alter.task.after = in.list(&Cursor::name);
  } else if (in.accept("REMOVE WHEN")) {
    alter.task.condition = "";
  } else if (in.accept("MODIFY WHEN")) {
    alter.task.condition = condition(in);
  } else {
    in.expect("MODIFY AS");
    alter.task.statement = body(in);
  }
  return true;
}

}  // namespace firn::sql::grammar
