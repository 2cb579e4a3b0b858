// Parses the clauses of tasks, alerts and webhooks.

#include "sql/grammar.h"
#include "sql/parser.h"
#include "types/json.h"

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

/// Reads an alert's `EXISTS (statement)`.
std::string alert_condition(Cursor& in) {
  in.expect("EXISTS (");
  if (!in.at_query() && !in.at_any("SHOW CALL")) throw in.unexpected("A condition is a SELECT, a SHOW or a CALL.");
  std::string text = body(in);
  in.expect(")");
  return text;
}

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

TaskClauses alert_definition(Cursor& in) {
  in.refuse({"FROM TEMPLATE"});
  in.expect("IF (");
  TaskClauses alert{.condition = alert_condition(in)};
  in.expect(") THEN");
  alert.statement = body(in);
  return alert;
}

bool alert_action(Cursor& in, Alter& alter) {
  in.refuse({"FROM TEMPLATE"});
  if (!in.accept("MODIFY")) return false;
  alter.action = Alter::Action::Modify;
  if (in.accept("CONDITION")) {
    alter.task.condition = alert_condition(in);
  } else {
    in.expect("ACTION");
    alter.task.statement = body(in);
  }
  return true;
}

Option webhook_headers(Cursor& in) {
  const Location location = in.location();
  in.expect("WEBHOOK_HEADERS = (");
  json::Members headers;
  while (!in.accept(")")) {
    if (!headers.empty()) in.expect(",");
    std::string name = in.string();
    in.expect("=");
    headers.emplace_back(std::move(name), json::string(in.string()));
  }
  return {"WEBHOOK_HEADERS", json::object(std::move(headers)), false, location};
}

}  // namespace firn::sql::grammar
