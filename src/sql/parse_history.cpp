// Parses AT, BEFORE and CHANGES, the clauses that name a table's past.

#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

TimePoint point_in_parentheses(Cursor& in, bool before) {
  TimePoint point{.before = before};
  in.expect("(");
  if (in.accept("OFFSET")) {
    point.kind = TimePoint::Kind::Offset;
  } else if (in.accept("STATEMENT")) {
    point.kind = TimePoint::Kind::Statement;
  } else if (in.accept("STREAM")) {
    point.kind = TimePoint::Kind::Stream;
  } else if (!in.accept("TIMESTAMP")) {
    throw in.unexpected("Expected TIMESTAMP, OFFSET, STATEMENT or STREAM.");
  }
  in.expect("=>");
  point.value = expression(in);
  in.expect(")");
  return point;
}

}  // namespace

std::optional<TimePoint> time_point(Cursor& in) {
  // Without the arrow, AT is an alias with a column list.
  if ((!in.at("AT (") && !in.at("BEFORE (")) || !in.at("=>", 3)) return std::nullopt;
  const bool before = in.next().value == "BEFORE";
  return point_in_parentheses(in, before);
}

void history_clauses(Cursor& in, NamedTable& table) {
  if (in.accept("CHANGES ( )")) {
    table.changes = ChangesClause{};
  } else if (in.accept("CHANGES ( INFORMATION =>")) {
    table.changes = ChangesClause{.append_only = in.accept("APPEND_ONLY")};
    if (!table.changes->append_only) in.expect("DEFAULT");
    in.expect(")");
  }
  table.at = time_point(in);
  if (!table.changes || !in.at("END (")) return;
  if (!table.at) throw in.unexpected("CHANGES needs AT (...) or BEFORE (...) to say since when.");
  in.next();
  table.changes->end = point_in_parentheses(in, false);
}

TimePoint start_point(Cursor& in) { return point_in_parentheses(in, false); }

Origin origin(Cursor& in) {
  Origin origin{in.name()};
  origin.at = time_point(in);
  return origin;
}

}  // namespace firn::sql::grammar
