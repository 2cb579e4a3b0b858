// Parses the changes that ALTER TABLE makes to columns and keys.

#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

using Kind = TableChange::Kind;
using Changes = std::vector<TableChange>;

/// Reads items with commas between them, and perhaps parentheses around them all. Each may start with COLUMN.
template <class Item>
void column_items(Cursor& in, const Item& item) {
  in.accept("COLUMN");
  const bool enclosed = in.accept("(");
  for (bool more = true; more; more = in.accept(",")) {
    in.accept("COLUMN");
    item();
  }
  if (enclosed) in.expect(")");
}

void add(Cursor& in, Changes& changes) {
  refuse_attachments(in);
  bool optional = false;
  column_items(in, [&] {
    std::vector<KeyDefinition> keys;
    if (at_key(in)) {
      keys.push_back(key_definition(in));
    } else {
      optional = in.accept("IF NOT EXISTS") || optional;
      changes.push_back({.kind = Kind::AddColumn, .column = column_definition(in, keys), .optional = optional});
      if (changes.back().column.type.kind == TypeKind::Null) throw in.unexpected("The column needs a data type.");
    }
    for (KeyDefinition& key : keys) changes.push_back({.kind = Kind::AddKey, .key = std::move(key)});
  });
}

KeyDefinition key_reference(Cursor& in) {
  KeyDefinition key;
  if (in.accept("CONSTRAINT")) {
    key.name = in.identifier().name;
  } else if (!in.accept("PRIMARY KEY")) {
    key.kind = in.accept("UNIQUE") ? KeyDefinition::Kind::Unique : KeyDefinition::Kind::Foreign;
    if (key.kind == KeyDefinition::Kind::Foreign) in.expect("FOREIGN KEY");
    key.columns = in.identifier_list();
  }
  return key;
}

void drop(Cursor& in, Changes& changes) {
  refuse_attachments(in);
  if (at_key(in)) {
    changes.push_back({.kind = Kind::DropKey, .key = key_reference(in)});
    changes.back().restrict = !in.accept("CASCADE") && in.accept("RESTRICT");
    return;
  }
  bool optional = false;
  column_items(in, [&] {
    optional = in.accept("IF EXISTS") || optional;
    changes.push_back({.kind = Kind::DropColumn, .column = {in.identifier()}, .optional = optional});
  });
}

TableChange column_change(Cursor& in) {
  TableChange change{.column = {in.identifier()}};
  ColumnDefinition& column = change.column;
  if (in.accept("SET NOT NULL") || in.accept("NOT NULL")) {
    change.kind = Kind::SetNullable;
    column.not_null = true;
  } else if (in.accept("DROP NOT NULL") || in.accept("NULL")) {
    change.kind = Kind::SetNullable;
  } else if (in.accept("DROP DEFAULT")) {
    change.kind = Kind::SetDefault;
  } else if (in.accept("SET DEFAULT")) {
    change.kind = Kind::SetDefault;
    column.default_value = expression_with_text(in);
  } else if (in.accept("UNSET COMMENT")) {
    change.kind = Kind::SetComment;
  } else if (in.accept("COMMENT")) {
    change.kind = Kind::SetComment;
    column.comment = in.string();
  } else {
    if (!in.accept("SET DATA TYPE") && !in.accept("TYPE") && in.accept_any("SET UNSET")) {
      refuse_attachments(in);
      throw in.unexpected();
    }
    change.kind = Kind::SetType;
    column.type = type(in);
    in.refuse({"COLLATE"});
  }
  return change;
}

TableChange rename(Cursor& in) {
  TableChange change{.kind = in.accept("CONSTRAINT") ? Kind::RenameKey : Kind::RenameColumn};
  if (change.kind == Kind::RenameKey) {
    change.key.name = in.identifier().name;
  } else {
    in.accept("COLUMN");
    change.column.name = in.identifier();
  }
  in.expect("TO");
  change.new_name = in.identifier().name;
  return change;
}

}  // namespace

std::vector<TableChange> table_changes(Cursor& in) {
  Changes changes;
  if (in.accept("ADD")) {
    add(in, changes);
  } else if (in.accept("DROP")) {
    drop(in, changes);
  } else if (in.accept("RENAME")) {
    changes.push_back(rename(in));
  } else if (in.accept_any("ALTER MODIFY")) {
    in.refuse({"DATA METRIC FUNCTION"});
    if (at_key(in)) {
      // This is parsed as a rename without a new name, which still sets RELY and requires the key to exist.
      changes.push_back({.kind = Kind::RenameKey, .key = key_reference(in)});
      changes.back().key.rely = constraint_properties(in);
    } else {
      column_items(in, [&] { changes.push_back(column_change(in)); });
    }
  }
  return changes;
}

}  // namespace firn::sql::grammar
