// The syntax tree of Snowflake Scripting. Names are resolved as it is parsed, so each variable is known by its slot.
#pragma once

#include <optional>
#include <variant>

#include "sql/parser.h"

namespace firn::sql {

/// A position in `Script::declarations`.
using Slot = std::size_t;

/// The variables that every script has. They take the first slots, and its parameters the next.
struct BuiltInSlots {
  static constexpr Slot kCode = 0, kMessage = 1, kState = 2, kRowCount = 3, kFound = 4, kNotFound = 5, kQueryId = 6,
                        kActivityCount = 7, kCount = 8;
};

/// An expression or a SQL statement. It stays text, since `IDENTIFIER(:name)` needs a value to be parsed.
struct Fragment {
  std::string text;
  Location start;
  /// The last declaration that it can see.
  Slot scope = 0;
  /// The fragments of a script are numbered from zero.
  std::size_t number = 0;
};

struct Declaration {
  /// A Record is the row of a FOR loop.
  enum class Kind : std::uint8_t { Value, Record, ResultSet, Cursor, Exception };

  Kind kind{};
  std::string name;
  /// The declaration before it that is still in scope. The first one names itself.
  Slot previous = 0;
  /// A Value without a type takes that of its first value.
  Type type;
  /// A Cursor has a query, or else reads a result set.
  std::optional<Fragment> query;
  Slot result_set = 0;
  /// These describe an Exception.
  int code = 0;
  std::string message;
};

struct Step;
using Steps = std::vector<Step>;

namespace steps {

/// Empties a slot, as its declaration is reached.
struct Reset {
  Slot slot{};
};
/// Evaluates an expression, and keeps its value if there is a target.
struct Assign {
  std::optional<Slot> target;
  Fragment value;
};
/// Runs a SQL statement. Its one row goes `into` variables, or all its rows into a result set.
struct Run {
  Fragment sql;
  std::vector<Slot> into;
  std::optional<Slot> result_set;
};
/// IF or CASE.
struct Branch {
  std::vector<Fragment> conditions;
  /// There are steps for each condition, and then those of ELSE.
  std::vector<Steps> bodies;
};
/// LOOP, WHILE or REPEAT.
struct Conditions {
  std::optional<Fragment> before, until;
};
struct Counter {
  Slot slot{};
  Fragment from, to;
  bool is_reversed = false;
};
/// The rows of a cursor or a result set.
struct Rows {
  Slot record{}, source{};
};
struct Loop {
  std::variant<Conditions, Counter, Rows> over;
  Steps body;
  std::string label;
};
/// BREAK or CONTINUE. Without a label it means the innermost loop.
struct Jump {
  bool leaves = false;
  std::string label;
};
struct Open {
  Slot cursor{};
  std::vector<Fragment> arguments;
};
struct Fetch {
  Slot cursor{};
  std::vector<Slot> into;
};
struct Close {
  Slot cursor{};
};
struct Return {
  std::optional<Fragment> value;
  /// The result set or cursor of RETURN TABLE.
  std::optional<Slot> table;
};
/// Without an exception it raises again the one that is being handled.
struct Raise {
  std::optional<Slot> exception;
};
struct Handler {
  std::vector<Slot> exceptions;
  bool takes_statement_errors = false, takes_expression_errors = false, takes_others = false;
  /// Whether the block goes on after the step that failed.
  bool continues = false;
  Steps body;
};
struct Block {
  Steps declarations, body;
  std::vector<Handler> handlers;
};

}  // namespace steps

struct Step {
  std::variant<steps::Reset, steps::Assign, steps::Run, steps::Branch, steps::Loop, steps::Jump, steps::Open,
               steps::Fetch, steps::Close, steps::Return, steps::Raise, steps::Block>
      node;
  Location location;
};

struct Script {
  std::vector<Declaration> declarations;
  Steps body;
  std::size_t fragments = 0;

  /// Returns the declaration that a name means in a scope.
  [[nodiscard]] std::optional<Slot> find(std::string_view name, Slot scope) const;
};

/// Parses a block, or a procedure's body of one statement. Its SQL statements are checked for syntax errors too.
Script parse_script(std::string_view text, const Reading& reading, const std::vector<std::string>& parameters);

}  // namespace firn::sql
