#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "plan/expr.h"
#include "plan/file_source.h"
#include "plan/snapshot.h"

// The typed relational plan: a closed set of immutable nodes. Build them with plan/build.h.
// Only Values, Filter, Project and Join evaluate expressions. Every other node takes columns and literals.
namespace firn::plan {

/// A table's rows, one column for each of `fields`. A field that the state never had is NULL.
struct Scan {
  ObjectId table{};
  std::vector<FieldId> fields;
  /// The state to read. The binder leaves it empty, and whoever runs the plan fills it in.
  std::optional<TableState> state;
  /// Leaves out the row versions that this snapshot sees too, which gives one half of a change.
  std::optional<Snapshot> except;
  /// This is set inside DYNAMIC_TABLE_REFRESH_BOUNDARY, where a dynamic table is read as if it were a base table.
  bool behind_boundary = false;
  /// Reads each row version that the state has seen written, whether or not it was removed since.
  bool with_removed = false;
  /// Keeps only the row versions whose writing this snapshot has seen, which gives the rows that a change left alone.
  std::optional<Snapshot> written_in;
  /// This is set in the body of a policy, which reads the present even where the query reads the past.
  bool is_of_policy = false;
};
struct Values {
  std::vector<Exprs> rows;
};
/// The whole numbers from 0 to `count` - 1.
struct Series {
  std::int64_t count = 0;
};
struct FileScan {
  FileSource source;
};
struct Filter {
  PlanRef input;
  ExprRef predicate;
};
/// A Project has one expression for each output column. A column that passes through may keep its id.
struct Project {
  PlanRef input;
  Exprs exprs;
};

enum class JoinKind : std::uint8_t {
  Inner,  ///< With TRUE as its condition, a cross join.
  Left,   ///< A right join is a left join with its sides swapped.
  Full,
  Semi,  ///< The left rows that have a match.
  Anti,  ///< The left rows that have none.
  Mark,  ///< The left rows, and a last column that says whether each has a match. It is never NULL.
  AsOf,  ///< A left join to the nearest match. The condition is equalities and one inequality.
};
struct SortKey {
  Column column;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortKey&) const = default;
};
using Ordering = std::vector<SortKey>;

/// No table has so many rows, so a count of them stands for all.
inline constexpr std::int64_t kEndlessRows = std::int64_t{1} << 40U;

/// Consecutive rows in the order of a Seek. Its values are columns of the join's right side, or literals.
struct Stretch {
  bool backward = false;
  /// The values of the order's leading columns at which it starts, and at which it ends. Without any, it starts with
  /// the first row or ends with the last. Rows that have these values are in it, unless `skips_from` is set.
  Exprs from, to;
  bool skips_from = false;
  /// If this is set, it ends after so many rows, and `with_ties` after all that tie with the last of those.
  ExprRef count;
  bool with_ties = false;
  /// If this is set, only the right rows for which it is true want the stretch.
  ExprRef when;
};
/// A Seek says which of a semi join's rows are needed: some stretches of the matches of each right row. An engine gives
/// either just those or all the matches, so that one without an ordered index can ignore it.
struct Seek {
  Ordering order;
  std::vector<Stretch> stretches;
  /// If this is set, a row is an interval from the order's only column to this one. There is then one stretch, which
  /// has `from` and `to`, and holds at least the intervals that overlap those.
  std::optional<Column> interval_end;
};

/// The right side of an inner or left join may read the left side's columns: that is LATERAL.
struct Join {
  JoinKind kind;
  PlanRef left, right;
  ExprRef on;
  std::shared_ptr<const Seek> seek;
};

struct AggregateCall {
  AggregateFunction function;
  Exprs args;  ///< The arguments are columns and literals.
  Type type;
  bool distinct = false;
  Ordering order;  ///< The order of WITHIN GROUP.
};
/// The output is the keys, under their own ids, then a column for each call. With no keys there is always one row.
struct Aggregate {
  PlanRef input;
  Columns keys;
  std::vector<AggregateCall> calls;
};

struct Frame {
  enum class Edge : std::uint8_t { UnboundedPreceding, Preceding, CurrentRow, Following, UnboundedFollowing };
  struct Bound {
    Edge edge;
    ExprRef offset;  ///< For Preceding and Following, the offset is a literal.
  };
  bool rows = false;  ///< This is true for ROWS and false for RANGE.
  Bound start{Edge::UnboundedPreceding};
  Bound end{Edge::UnboundedFollowing};
};
struct WindowCall {
  AggregateCall call;
  Ordering order;
  std::optional<Frame> frame;  ///< This is empty for the functions that take none: ranks, LAG and LEAD.
  bool ignore_nulls = false;
};
/// The output is the input's columns, then one for each call. Calls with another PARTITION BY go in another node.
struct Window {
  PlanRef input;
  Columns partition;
  std::vector<WindowCall> calls;
};

/// The inputs' columns match by position and have the same types.
struct UnionAll {
  std::vector<PlanRef> inputs;
};
struct Sort {
  PlanRef input;
  Ordering order;
};
/// A slice of the input in `order`, which is also the order of the output.
struct Limit {
  PlanRef input;
  Ordering order;
  std::optional<std::int64_t> count;
  std::int64_t offset = 0;
};

/// Gives a row for each element of `value`, with the input's columns, then one for each Part.
struct Flatten {
  enum class Mode : std::uint8_t { Object, Array, Both };
  /// Ordinal numbers the rows that one input row gives, from 0.
  enum Part : std::uint8_t { Key, Path, Index, Element, This, Ordinal, PartCount };
  PlanRef input;
  Column value;
  std::string path;  ///< What to put before each PATH. `value` is already the element at this path.
  bool outer = false;
  bool recursive = false;
  Mode mode = Mode::Both;
};

/// One use of a common table expression, under new column ids. All uses point to the same definition, which reads no
/// column of an enclosing query, and is evaluated once if it is volatile.
struct Shared {
  PlanRef definition;
};
/// WITH RECURSIVE: the anchor's rows, and the step's rows until it gives none.
struct Recursive {
  std::int64_t id;
  PlanRef anchor, step;
};
/// Inside a step, the rows of the previous round.
struct Recurrence {
  std::int64_t id;
};
/// A Spool computes its input once and keeps it for the engine transaction. It is expected to have few rows, so joins
/// start from it.
struct Spool {
  PlanRef input;
};
/// A Barrier passes on its input's rows unchanged. Neither a rule nor an engine may move an expression below it, unless
/// that expression is leakproof (plan/leakproof.h). This keeps a reader's expressions from the rows that a secure view
/// leaves out.
struct Barrier {
  PlanRef input;
};

struct Plan {
  std::variant<Scan, Values, Series, FileScan, Filter, Project, Join, Aggregate, Window, UnionAll, Sort, Limit, Flatten,
               Shared, Recursive, Recurrence, Spool, Barrier>
      node;
  Columns columns;

  template <class Node>
  [[nodiscard]] const Node* as() const {
    return std::get_if<Node>(&node);
  }
};

}  // namespace firn::plan
