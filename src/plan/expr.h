#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "plan/function.h"
#include "types/type.h"
#include "types/value.h"

namespace firn::plan {

struct Plan;
struct Expr;
using PlanRef = std::shared_ptr<const Plan>;
using ExprRef = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprRef>;

enum class ColumnId : std::int64_t {};
using ColumnSet = std::set<ColumnId>;

/// A plan knows a column by its id. Names belong to the binder and the catalog.
struct Column {
  ColumnId id{};
  Type type;

  /// Returns a column that no plan has yet.
  static Column fresh(const Type& type);
  bool operator==(const Column& other) const { return id == other.id; }
};
using Columns = std::vector<Column>;

/// A column of the operator's input, or of an enclosing query.
struct ColumnRef {
  ColumnId id;
};
struct Literal {
  Value value;
};
struct Call {
  Function function;
  Exprs args;
};
struct Subquery {
  enum class Kind : std::uint8_t {
    Scalar,  ///< Gives the one value of the one row. No row gives NULL, and several are an error.
    Exists,
    Any,  ///< Whether `operands` compare true with some row, in three-valued logic. IN is Equal; ALL is NOT ANY.
  };
  Kind kind;
  PlanRef plan;
  Exprs operands;  ///< For Any, there is one for each column of `plan`, of the same type.
  Function comparison = Function::Equal;
};

/// The user's own words for an expression, to quote when it fails or is refused.
struct Origin {
  std::string text;
  Location location;
};

struct Expr {
  std::variant<ColumnRef, Literal, Call, Subquery> node;
  Type type;
  std::shared_ptr<const Origin> origin;

  template <class Node>
  [[nodiscard]] const Node* as() const {
    return std::get_if<Node>(&node);
  }
  /// Returns the call if this expression calls `function`, and otherwise null.
  [[nodiscard]] const Call* call_of(Function function) const;
};

// Builders. They take types as given: coercion is the binder's job.
ExprRef ref(const Column& column);
Exprs refs(const Columns& columns);
ExprRef literal(Value value, const Type& type);
ExprRef null_of(const Type& type);
ExprRef boolean(bool value);
ExprRef integer(std::int64_t value);
ExprRef text(std::string value);
ExprRef timestamp(Instant time);
ExprRef call(Function function, Exprs args, const Type& type);
ExprRef subquery(Subquery node, const Type& type);
ExprRef compare(Function comparison, ExprRef left, ExprRef right);
ExprRef all_of(const Exprs& conditions);
ExprRef any_of(const Exprs& conditions);
ExprRef negation(ExprRef condition);
ExprRef is_null(ExprRef value);
ExprRef is_not_null(ExprRef value);
/// Returns an expression that is TRUE where the condition is, and FALSE where it is FALSE or NULL.
ExprRef is_true(ExprRef condition);
ExprRef if_else(ExprRef condition, ExprRef then, ExprRef otherwise);
ExprRef coalesce(ExprRef value, ExprRef fallback);
ExprRef fail(ErrorCode code, ExprRef message, const Type& type);
ExprRef with_origin(const ExprRef& expr, Origin origin);

/// Returns the parts that AND joins, or none for TRUE.
Exprs conjuncts(const ExprRef& condition);
bool is_constant(const ExprRef& expr, bool value);
/// Returns whether two expressions are written alike. Subqueries are alike when they share their plan.
bool equal(const ExprRef& a, const ExprRef& b);
/// Returns a call's arguments, or a subquery's operands.
const Exprs& children(const Expr& expr);
/// Returns whether the expression or a part of it passes `test`. Does not enter the plans of subqueries.
bool contains(const ExprRef& expr, const std::function<bool(const Expr&)>& test);
/// Replaces each outermost part for which `replace` returns non-null. Does not enter the plans of subqueries.
ExprRef substitute(const ExprRef& expr, const std::function<ExprRef(const ExprRef&)>& replace);

}  // namespace firn::plan
