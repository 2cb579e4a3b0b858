// Parses the column list of CREATE TABLE, VIEW and DYNAMIC TABLE.

#include <fmt/core.h>

#include <algorithm>

#include "sql/grammar.h"
#include "sql/limits.h"

namespace firn::sql::grammar {
namespace {

std::string references(Cursor& in) {
  in.expect("REFERENCES");
  const Token& first = in.peek();
  in.name();
  if (in.at("(")) in.identifier_list();
  std::string text(in.text_from(first));
  if (in.accept("MATCH")) in.next();
  while (in.accept("ON DELETE") || in.accept("ON UPDATE")) {
    in.accept_any("SET NO");
    in.next();
  }
  return text;
}

KeyDefinition check(Cursor& in, std::string name) {
  in.expect("CHECK (");
  const Token& first = in.peek();
  expression(in);
  KeyDefinition key{
      .kind = KeyDefinition::Kind::Check, .name = std::move(name), .condition = std::string(in.text_from(first))};
  in.expect(")");
  if (in.at("NOT ENFORCED") || in.at("DISABLE"))
    throw unsupported("a CHECK constraint that is not enforced", in.location());
  constraint_properties(in);
  return key;
}

/// Reads one option of a column, and returns whether there was one.
bool column_option(Cursor& in, ColumnDefinition& column, std::vector<KeyDefinition>& keys) {
  const std::string name = in.accept("CONSTRAINT") ? in.identifier().name : "";
  if (attachment(in, column.attachments)) {
    for (Attachment& each : column.attachments) each.column = column.name;
    return true;
  }
  in.refuse({"COLLATE"});
  if (in.at("AS")) throw unsupported("virtual columns", in.location());
  if (in.accept("NOT NULL")) {
    column.not_null = true;
  } else if (in.accept("DEFAULT")) {
    column.default_value = expression_with_text(in);
  } else if (in.accept_any("AUTOINCREMENT IDENTITY")) {
    column.identity = identity_options(in);
  } else if (in.at("CHECK")) {
    keys.push_back(check(in, name));
  } else if (in.accept("COMMENT")) {
    column.comment = in.string();
  } else if (in.accept("PRIMARY KEY")) {
    keys.push_back({KeyDefinition::Kind::Primary, name, {column.name}});
  } else if (in.accept("UNIQUE")) {
    keys.push_back({KeyDefinition::Kind::Unique, name, {column.name}});
  } else if (in.accept("FOREIGN KEY") || in.at("REFERENCES")) {
    keys.push_back({KeyDefinition::Kind::Foreign, name, {column.name}, references(in)});
  } else if (!in.accept("NULL")) {
    return false;
  }
  if (const std::optional<bool> rely = constraint_properties(in); rely && !keys.empty()) keys.back().rely = rely;
  return true;
}

}  // namespace

ColumnDefinition column_definition(Cursor& in, std::vector<KeyDefinition>& keys) {
  ColumnDefinition column{.name = in.identifier()};
  if (in.at_identifier() && !in.at_any("COMMENT MASKING PROJECTION TAG DEFAULT PRIMARY")) column.type = type(in);
  while (column_option(in, column, keys)) {
  }
  return column;
}

ExprPtr expression_with_text(Cursor& in) {
  const Token& first = in.peek();
  Expr value = *expression(in);
  value.text = in.text_from(first);
  return std::make_shared<const Expr>(std::move(value));
}

std::optional<bool> constraint_properties(Cursor& in) {
  std::optional<bool> rely;
  while (true) {
    if (in.at_any("RELY NORELY")) rely = in.at("RELY");
    if (!in.accept("NOT ENFORCED") && !in.accept("NOT DEFERRABLE") && !in.accept("INITIALLY DEFERRED") &&
        !in.accept("INITIALLY IMMEDIATE") &&
        !in.accept_any("ENFORCED DEFERRABLE ENABLE DISABLE VALIDATE NOVALIDATE RELY NORELY")) {
      return rely;
    }
  }
}

bool at_key(const Cursor& in) {
  return in.at_any("CONSTRAINT UNIQUE CHECK") || in.at("PRIMARY KEY") || in.at("FOREIGN KEY");
}

KeyDefinition key_definition(Cursor& in) {
  KeyDefinition key;
  if (in.accept("CONSTRAINT")) key.name = in.identifier().name;
  if (in.at("CHECK")) return check(in, key.name);
  if (in.accept("FOREIGN KEY")) {
    key.kind = KeyDefinition::Kind::Foreign;
  } else if (in.accept("UNIQUE")) {
    key.kind = KeyDefinition::Kind::Unique;
  } else {
    in.expect("PRIMARY KEY");
  }
  key.columns = in.identifier_list();
  if (key.kind == KeyDefinition::Kind::Foreign) key.references = references(in);
  key.rely = constraint_properties(in);
  if (in.accept("COMMENT")) in.string();
  return key;
}

void column_definitions(Cursor& in, ColumnList& list) {
  in.expect("(");
  for (bool more = true; more; more = in.accept(",")) {
    if (at_key(in)) {
      list.keys.push_back(key_definition(in));
    } else {
      if (list.columns.size() == kMostColumns) throw past_limit("A table", kMostColumns, "columns", in.location());
      list.columns.push_back(column_definition(in, list.keys));
    }
  }
  in.expect(")");
}

}  // namespace firn::sql::grammar
