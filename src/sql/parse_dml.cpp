// Parses INSERT, UPDATE, DELETE, MERGE and TRUNCATE.

#include "sql/error_table_name.h"
#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

Target target(Cursor& in) { return {in.name(), table_alias(in)}; }

/// Reads a column of the target, which may be written with the table's name before it.
Identifier target_column(Cursor& in) {
  const Name name = in.name();
  return {name.last(), name.location};
}

Assignment assignment(Cursor& in) {
  Identifier column = target_column(in);
  in.expect("=");
  return {std::move(column), value_or_default(in)};
}

std::vector<MultiInsert::Into> into_clauses(Cursor& in) {
  std::vector<MultiInsert::Into> targets;
  in.expect("INTO");
  for (bool more = true; more; more = in.accept("INTO")) {
    MultiInsert::Into& into = targets.emplace_back(MultiInsert::Into{in.name()});
    if (in.at("(") && in.at_identifier(1)) into.columns = in.parenthesized_list(target_column);
    if (in.accept("VALUES")) into.values = in.parenthesized_list(value_or_default);
  }
  return targets;
}

Deleting deleting(Cursor& in) {
  Deleting clauses;
  if (in.accept("AS")) clauses.target_alias = in.identifier().name;
  if (in.accept("USING (")) {
    QueryPtr rows = query(in);
    in.expect(")");
    if (in.at("DELETING WHERE")) throw in.unexpected("The query of USING needs an alias.");
    in.accept("AS");
    clauses.delta = CommonTable{.name = in.identifier(), .query = std::move(rows)};
  }
  in.expect("DELETING WHERE (");
  clauses.where = expression(in);
  in.expect(")");
  return clauses;
}

void merge_insert(Cursor& in, MergeClause& clause) {
  clause.action = MergeClause::Action::Insert;
  in.expect("INSERT");
  clause.all_by_name = in.accept("ALL BY NAME");
  if (clause.all_by_name) return;
  if (in.at("(")) clause.columns = in.parenthesized_list(target_column);
  in.expect("VALUES");
  clause.values = in.parenthesized_list(value_or_default);
}

void merge_update(Cursor& in, MergeClause& clause) {
  clause.action = MergeClause::Action::Update;
  in.expect("UPDATE");
  clause.all_by_name = in.accept("ALL BY NAME");
  if (clause.all_by_name) return;
  in.expect("SET");
  for (Assignment& item : in.list(assignment)) {
    clause.columns.push_back(std::move(item.column));
    clause.values.push_back(std::move(item.value));
  }
}

MergeClause merge_clause(Cursor& in) {
  MergeClause clause{.action = MergeClause::Action::Delete, .location = in.location()};
  in.expect("WHEN");
  const bool matched = !in.accept("NOT");
  in.expect("MATCHED");
  if (in.accept("AND")) clause.condition = expression(in);
  in.expect("THEN");
  if (!matched) {
    merge_insert(in, clause);
  } else if (!in.accept("DELETE")) {
    merge_update(in, clause);
  }
  return clause;
}

}  // namespace

Insert insert(Cursor& in) {
  Insert insert{.overwrite = in.accept("OVERWRITE")};
  in.expect("INTO");
  insert.table = in.name();
  if (!insert.overwrite && in.at("DELETING WHERE")) throw in.unexpected("DELETING WHERE needs INSERT OVERWRITE.");
  if (insert.overwrite && in.at_any("AS USING DELETING")) insert.deleting = deleting(in);
  if (in.at("(") && in.at_identifier(1)) insert.columns = in.parenthesized_list(target_column);
  insert.rows = query(in);
  return insert;
}

bool at_multi_insert(const Cursor& in) { return in.at_any("ALL FIRST", in.at("OVERWRITE") ? 1 : 0); }

MultiInsert multi_insert(Cursor& in) {
  MultiInsert insert{.overwrite = in.accept("OVERWRITE")};
  insert.first_only = in.next().value == "FIRST";
  if (!insert.first_only && in.at("INTO")) {
    insert.branches.push_back({nullptr, into_clauses(in)});
  } else {
    in.expect("WHEN");
    for (bool more = true; more; more = in.accept("WHEN")) {
      ExprPtr condition = expression(in);
      in.expect("THEN");
      insert.branches.push_back({std::move(condition), into_clauses(in)});
    }
    if (in.accept("ELSE")) insert.branches.push_back({nullptr, into_clauses(in)});
  }
  insert.rows = query(in);
  return insert;
}

Update update(Cursor& in) {
  Update update{.target = target(in)};
  in.expect("SET");
  update.assignments = in.list(assignment);
  if (in.accept("FROM")) update.from = from_list(in);
  if (in.accept("WHERE")) update.where = expression(in);
  return update;
}

Delete delete_from(Cursor& in) {
  in.expect("FROM");
  Delete statement{.target = target(in)};
  if (in.accept("USING")) statement.from = from_list(in);
  if (in.accept("WHERE")) statement.where = expression(in);
  return statement;
}

Merge merge(Cursor& in) {
  in.expect("INTO");
  Merge merge{.target = target(in)};
  in.expect("USING");
  merge.source = table(in);
  in.expect("ON");
  merge.on = expression(in);
  merge.clauses.push_back(merge_clause(in));
  while (in.at("WHEN")) merge.clauses.push_back(merge_clause(in));
  return merge;
}

Truncate truncate(Cursor& in) {
  in.refuse({"MATERIALIZED VIEW"});
  if (!in.accept("DYNAMIC TABLE")) in.accept("TABLE");
  const bool if_exists = in.accept("IF EXISTS");
  if (!in.accept("ERROR_TABLE (")) return {in.name(), if_exists};
  Name host = in.name();
  in.expect(")");
  return {error_table_name(std::move(host)), if_exists};
}

}  // namespace firn::sql::grammar
