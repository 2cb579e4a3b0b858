#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"
#include "types/type.h"

// The syntax tree of expressions. A tree points into the text it was parsed from, which must outlive it.
namespace firn::sql {

struct Expr;
struct Query;
using ExprPtr = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprPtr>;
using QueryPtr = std::shared_ptr<const Query>;

/// One name as it resolves: in upper case unless it was quoted.
struct Identifier {
  std::string name;
  Location location;
};
using Identifiers = std::vector<Identifier>;

/// A dotted name. `db..t` has PUBLIC in the middle.
struct Name {
  std::vector<std::string> parts;
  Location location;

  [[nodiscard]] const std::string& last() const { return parts.back(); }
};

struct Literal {
  enum class Kind : std::uint8_t { Null, Boolean, Number, String, Binary, Interval };
  Kind kind;
  std::string value;
};
struct ColumnName {
  Name name;
};
/// A column by its position, such as `$2` or `t.$2`.
struct ColumnPosition {
  Name table;
  std::size_t position = 0;
};
struct Variable {
  std::string name;
};
/// DEFAULT, in VALUES or SET.
struct Default {};

struct Star {
  Name table;
  std::optional<std::string> ilike;
  Identifiers exclude;
  std::vector<std::pair<Identifier, ExprPtr>> replace;
  std::vector<std::pair<Identifier, std::string>> rename;
};

enum class Operator : std::uint8_t {
  And,  ///< And, Or and Concat take two or more operands.
  Or,
  Concat,
  Not,
  Negate,
  Identity,  ///< Unary plus.
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  IsNull,
  Same,        ///< IS NOT DISTINCT FROM.
  Between,     ///< The value, then its bounds.
  In,          ///< The value, then the list.
  Case,        ///< When, then, ..., else.
  SimpleCase,  ///< The operands are the value, then those of Case.
  Tuple,       ///< `(a, b)`.
};
struct Operation {
  Operator op;
  Exprs operands;
};

struct OrderItem {
  ExprPtr expr;
  bool descending = false;
  std::optional<bool> nulls_first;
};
using OrderBy = std::vector<OrderItem>;

struct FrameBound {
  enum class Edge : std::uint8_t { UnboundedPreceding, Preceding, CurrentRow, Following, UnboundedFollowing };
  Edge edge = Edge::CurrentRow;
  ExprPtr offset;
};
struct Frame {
  bool rows = false;
  FrameBound start, end;
};
struct Over {
  Exprs partition;
  OrderBy order;
  std::optional<Frame> frame;
};

/// A function call. LIKE, paths, array and object literals and EXTRACT are parsed to calls too.
struct Call {
  Name name;
  Exprs args;
  /// The names in `NAME => value`. There is one for each argument, or none at all.
  std::vector<std::string> arg_names;
  bool distinct = false;
  bool ignore_nulls = false;
  bool from_last = false;
  OrderBy within_group;
  std::shared_ptr<const Over> over;
};

struct Cast {
  ExprPtr value;
  Type type;
  bool is_try = false;
  FieldMatch fields = FieldMatch::ByName;
};

struct Subquery {
  enum class Kind : std::uint8_t { Scalar, Exists, Any, All };
  Kind kind;
  QueryPtr query;
  Exprs operands;  ///< Only Any and All have operands. IN is `= ANY`.
  Operator comparison = Operator::Equal;
};

/// `x -> body` or `(a INT, b) -> body`, as an argument.
struct Lambda {
  Identifiers names;
  std::vector<Type> types;  ///< A type is of kind Null where none was given.
  ExprPtr body;
};

struct Expr {
  using Node = std::variant<Literal, ColumnName, ColumnPosition, Variable, Default, Star, Operation, Call, Cast,
                            Subquery, Lambda>;
  Node node;
  Location location;
  std::string_view text;
  int height = 1;  ///< The height of this subtree, which the parser limits so that walks may recurse.

  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&node);
  }
  [[nodiscard]] const Operation* operation(Operator op) const {
    const auto* found = as<Operation>();
    return found != nullptr && found->op == op ? found : nullptr;
  }
  [[nodiscard]] const Literal* literal(Literal::Kind kind) const {
    const auto* found = as<Literal>();
    return found != nullptr && found->kind == kind ? found : nullptr;
  }
};

/// Returns the members of a tuple such as `(a, b)`, or else the expression alone.
inline Exprs members_of(const ExprPtr& expr) {
  const Operation* tuple = expr->operation(Operator::Tuple);
  return tuple != nullptr ? tuple->operands : Exprs{expr};
}

}  // namespace firn::sql
