#pragma once

// Binds a dynamic table's definition, and reports what the query reads and uses.

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "bind/redaction.h"
#include "catalog/catalog.h"
#include "plan/plan.h"

namespace firn::bind {

/// A table or view that a query reads.
struct Dependency {
  ObjectId id{};
  bool direct = true;  ///< Whether the query names it itself, and not only through a view.
  bool behind_boundary = false;
  /// The secure view or function through which alone the query reads it; empty if it reads it in the open too.
  /// Nothing that describes the query may name or count such an input.
  std::string secure_object;
};

/// A use of something that bears on how a query can be refreshed, here or in Snowflake. The binder lowers many of
/// these to plainer operators, so it notes them as it goes.
struct Construct {
  enum class Kind : std::uint8_t {
    Subquery,                  ///< A subquery outside FROM.
    Lateral,                   ///< A lateral join other than FLATTEN.
    OuterJoinWithoutEquality,  ///< An outer join whose condition is more than equalities between its sides.
    AsOfJoin,
    ExceptOrIntersect,
    GroupingSets,
    Limit,
    Unpivot,
    RecursiveCte,
    Generator,
    FlattenSequence,
    Percentile,             ///< MEDIAN and exact percentiles.
    ApproximationInFilter,  ///< APPROX_COUNT_DISTINCT or a similar function, in HAVING or QUALIFY.
    TableFunction,          ///< A user-defined table function.
    AnyValue,
    VolatileFunction,
    ContextFunction,    ///< A function such as CURRENT_ROLE.
    ClockInSelectList,  ///< The clock anywhere but in WHERE, HAVING, QUALIFY or ON.
  };
  Kind kind;
  std::string name;  ///< The name for messages, such as "RANDOM", "MINUS" or "EXISTS".
  Location location;
  std::string view;  ///< The view whose text it is in; empty for the query's own.
  /// The secure view or function that it is in, if any. Then no message may describe it.
  std::string secure_object;
};

/// A way of writing a query that works, but lets a later change elsewhere change its meaning.
struct Fragility {
  enum class Kind : std::uint8_t { Star, UnqualifiedName };
  Kind kind;
  Location location;
  ObjectId table{};  ///< The table that an unqualified name resolves to.
};

/// A condition on a table's rows, which may read the clock.
struct RowTest {
  plan::Columns fields;
  plan::ExprRef condition;

  /// Returns the condition, never NULL, for rows that start with a column for each field and for this value of the
  /// clock.
  [[nodiscard]] plan::ExprRef over(const plan::Columns& columns, const plan::ExprRef& clock) const;
};

struct BoundDefinition {
  /// How the statement of REFRESH USING writes its plan's rows. For Apply they are changes, as bind/dml/dml.h has them.
  enum class Write : std::uint8_t { Replace, Append, Apply };

  /// The plan has one column for each field, unless `write` is Apply. Views are inlined, and the clock is
  /// Function::Clock.
  plan::PlanRef plan;
  /// The names, types and comments, after the column list is applied. Ids count from 1.
  std::vector<catalog::Field> fields;
  std::vector<Dependency> dependencies;
  std::vector<Construct> constructs;
  /// The functions, sequences, policies and tags on which the plan depends.
  std::set<ObjectId> routines;
  /// Only those in the query's own text are listed, and not those in views.
  std::vector<Fragility> fragilities;
  /// The secure views and functions that it uses, and what their errors must keep from the table's owner.
  std::set<ObjectId> secure_objects;
  Redaction redaction;

  Write write = Write::Replace;
  /// The tables and views that REFRESH USING reads through CHANGES, and those of them that it reads as APPEND_ONLY.
  std::set<ObjectId> consumed, append_only;
};

/// Parses and binds a dynamic table's query, which needs no session. `table` need not be in the catalog.
/// Throws what a SELECT would, and refuses what no refresh can read: temporary tables, RESULT_SCAN, session variables.
/// Only with the `creator`'s session can it tell a temporary table from a missing or shadowed one.
BoundDefinition bind_definition(const catalog::Catalog& catalog, const catalog::Relation& table,
                                SessionId creator = {});

/// Returns the changes of a table or view, given the plan of its rows, in the form that Past gives.
using ChangeReader =
    std::function<plan::PlanRef(const plan::PlanRef& rows, const catalog::Relation& source, bool append_only)>;
/// Binds the statement of a custom incremental table for one refresh. `bind_definition` binds it too, but there each
/// CHANGES gives all the rows of its source.
BoundDefinition bind_custom_refresh(const catalog::Catalog& catalog, const catalog::Relation& table,
                                    const ChangeReader& read_changes, SessionId creator = {});

/// Binds a dynamic table's FROZEN WHERE as if the table had these fields. The condition is FALSE if it has none.
RowTest bind_frozen_region(const catalog::Catalog& catalog, const catalog::Relation& table,
                           const std::vector<catalog::Field>& fields);
/// Returns a scan of the table's BACKFILL FROM, converted to these fields by position.
plan::PlanRef bind_backfill(const catalog::Catalog& catalog, const catalog::Relation& table,
                            const std::vector<catalog::Field>& fields);

}  // namespace firn::bind
