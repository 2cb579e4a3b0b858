#pragma once

#include <map>
#include <utility>

#include "base/scoped.h"
#include "bind/environment.h"
#include "bind/limits.h"
#include "bind/names.h"
#include "bind/query.h"
#include "bind/scalar_context.h"
#include "bind/scope.h"
#include "bind/select_list.h"
#include "plan/leakproof.h"
#include "sql/query.h"

// What the binder's files share. Callers outside use query.h, dml.h and definition.h.
namespace firn::bind {

class AccessRecorder;
struct CommonTable;
struct CustomSources;

/// A policy whose body is being bound, and what it protects.
struct AppliedPolicy {
  const catalog::Object* policy;
  const catalog::Relation* relation;
  std::string column;
  /// The role with which the relation is read: the session's, or that of a view's owner.
  std::string invoker;
};

/// Describes where in a statement, and in the views that it reads, the binder is.
struct Place {
  Names names;
  std::vector<const catalog::Relation*> views;  ///< The views being expanded, outermost first.
  const CommonTable* common_tables = nullptr;   ///< The innermost CTE in scope.
  bool behind_boundary = false;
  /// The name of the outermost secure view or function; empty outside any.
  std::string secure_object;
  /// This is set in the statement of REFRESH USING, but not in the views and functions that it reads.
  CustomSources* custom = nullptr;

  /// Whether the body of a new view or function is being checked, and will not be run.
  bool only_checking = false;
  /// The select list of the query whose FROM is being bound.
  std::span<const sql::SelectItem> select_items;

  bool in_filter = false;
  std::string_view function;  ///< The scalar function being bound.
  int depth = 0;
  int open_recursions = 0;
  /// The SQL functions being inlined, and the parameters in scope: theirs and those of lambdas. These hide columns.
  std::vector<const catalog::Overload*> overloads;
  std::map<std::string, plan::ExprRef> parameters;
  std::vector<AppliedPolicy> policies;  ///< The outermost comes first.

  /// Whether the text that is being bound is that of a stored object, and not the statement's own.
  [[nodiscard]] bool is_in_body() const { return !views.empty() || !overloads.empty() || !policies.empty(); }
};

/// A call of a SQL function, and the expression that replaces it.
struct InlinedCall {
  const catalog::Overload* overload;
  plan::Exprs args;
  plan::ExprRef result;
};

/// The state of binding one statement.
class Binder final : public ScalarEnvironment {
 public:
  Binder(Names names, Environment& environment)
      : reader_(names.access()), place_{std::move(names)}, environment_(environment) {}

  [[nodiscard]] std::string time_zone() const override { return environment_.time_zone(); }
  [[nodiscard]] const Conventions& conventions() const override { return environment_.conventions(); }
  plan::ExprRef clock(Location location) override;
  Value context_value(std::string_view function, Location location) override;
  Value query_id(std::int64_t index, Location location) override { return environment_.query_id(index, location); }
  Value session_value(std::string_view function, const Row& args, Location location) override;
  void note(Construct::Kind kind, std::string name, Location location) override;
  void note(const Fragility& fragility);

  [[nodiscard]] ScalarContext at(Location location) { return {*this, location}; }
  [[nodiscard]] Place& place() { return place_; }
  [[nodiscard]] Growth& growth() { return growth_; }
  [[nodiscard]] Environment& environment() { return environment_; }

  void depend_on(const catalog::Relation& relation);
  std::vector<InlinedCall>& inlined_calls() { return inlined_calls_; }
  /// The expressions that have been bound so far as operands of those that are still being bound.
  plan::Exprs& operands() { return operands_; }
  /// Notes a function, sequence, policy or tag on which the plan depends.
  void depend_on(ObjectId id) { routines_.insert(id); }
  /// Registers FLATTEN's SEQ and the window result it comes from. `finish` drops that window unless SEQ was passed to
  /// `use`.
  void add_sequence(const plan::Column& seq, const plan::Column& result) { unread_sequences_[seq.id] = result.id; }
  /// Registers a scan's METADATA$ROW_LAST_COMMIT_TIME, which `finish` removes unless it was passed to `use`.
  void add_commit_time(const plan::Column& column) { unread_commit_times_.insert(column.id); }
  /// From now on `use` throws for these columns, unless the statement's roles have SELECT on their table.
  void require_select_to_use(const catalog::Relation& table, const plan::Columns& columns);
  /// Returns null where nothing is to be recorded: in a dynamic table's definition, or in a body that will not run.
  [[nodiscard]] AccessRecorder* access_recorder() const;
  /// Call this for each column that the statement's text reads.
  plan::ExprRef use(plan::ExprRef column, Location location);
  /// Binds the body of a secure view or function by calling `expand`, and keeps it out of the statement's errors.
  template <class Expand>
  auto expand_securely(const catalog::Object& object, const Expand& expand);
  /// Completes the statement's whole plan. It applies strict mode's limits on subqueries, copies filters below
  /// barriers, and drops the commit times and the windows behind any SEQ that nothing reads.
  [[nodiscard]] plan::PlanRef finish(const plan::PlanRef& bound) const;

  [[nodiscard]] const std::vector<Dependency>& dependencies() const { return dependencies_; }
  [[nodiscard]] const std::vector<Construct>& constructs() const { return constructs_; }
  [[nodiscard]] const std::vector<Fragility>& fragilities() const { return fragilities_; }
  [[nodiscard]] const std::set<ObjectId>& routines() const { return routines_; }
  [[nodiscard]] const std::set<ObjectId>& secure_objects() const { return secure_objects_; }

 private:
  /// The roles of whoever gets the statement's errors, which are not those of a body that is being bound.
  catalog::Access reader_;
  Place place_;
  Growth growth_;
  Environment& environment_;
  std::vector<Dependency> dependencies_;
  std::vector<Construct> constructs_;
  std::vector<Fragility> fragilities_;
  std::set<ObjectId> routines_;
  std::vector<InlinedCall> inlined_calls_;
  plan::Exprs operands_;
  std::map<plan::ColumnId, plan::ColumnId> unread_sequences_;
  plan::ColumnSet unread_commit_times_;
  std::set<ObjectId> secure_objects_;
  std::map<plan::ColumnId, const catalog::Relation*> guarded_columns_;
};

inline bool may_raise(const Source& rows) { return plan::may_raise(rows.plan); }

template <class Expand>
auto Binder::expand_securely(const catalog::Object& object, const Expand& expand) {
  secure_objects_.insert(object.id);
  const Scoped inside(place_.secure_object, place_.secure_object.empty() ? object.name : place_.secure_object);
  if (reader_.owns(object)) return expand();
  try {
    auto body = expand();
    environment_.redact({place_.secure_object, may_raise(body)});
    return body;
  } catch (const Error& error) {
    if (error.code() == errc::kCancelled) throw;
    throw Error(errc::kViewExpansion, secure_object_message(place_.secure_object));
  }
}

// expression.cpp
plan::ExprRef bind_expression(Binder& binder, const sql::Expr& expr, const Scope& scope);
plan::Exprs bind_expressions(Binder& binder, const sql::Exprs& exprs, const Scope& scope);
/// Binds the condition of WHERE, ON, HAVING or QUALIFY. A null `expr` gives TRUE.
plan::ExprRef bind_condition(Binder& binder, const sql::ExprPtr& expr, const Scope& scope);
/// Returns the value, in `type`, of an expression that reads no column.
Value bind_constant(Binder& binder, const sql::Expr& expr, const Type& type, std::string_view purpose);

// calls.cpp
plan::ExprRef bind_call(Binder& binder, const sql::Expr& expr, const sql::Call& call, const Scope& scope);
plan::SortKey sort_key(const Binder& binder, const plan::Column& column, const sql::OrderItem& item);

// sequences.cpp
/// Binds NEXTVAL of the sequence with this name.
plan::ExprRef bind_next_value(Binder& binder, const sql::Name& name);
plan::ExprRef next_value(ObjectId owner, FieldId field, const catalog::Numbering& numbering);

// user_functions.cpp
/// `args` are the call's arguments, already bound.
plan::ExprRef inline_scalar_function(Binder& binder, const catalog::Function& function, const sql::Call& call,
                                     const plan::Exprs& args);
Source inline_table_function(Binder& binder, const catalog::Function& function, const sql::Call& call,
                             const plan::Exprs& args);

/// Returns nothing unless the call is of a table function in Python or JavaScript.
std::optional<Source> bind_foreign_table(Binder& binder, const sql::Call& call, const plan::PlanRef& input,
                                         const Scope& scope, bool left_join);

// foreign_functions.cpp
/// The rows on which a table function is called, and the order and partitions of its OVER.
struct ForeignInput {
  plan::PlanRef rows;
  bool left_join = false;
  bool has_over = false;
  plan::Assignments keys;
  plan::Columns partition;
  plan::Ordering order;
  Location location;
};
/// Binds a call of a scalar function in Python or JavaScript. `args` have the parameters' types.
plan::ExprRef call_foreign_function(Binder& binder, const catalog::Function& function,
                                    const catalog::Overload& overload, const plan::Exprs& args, Location location);
/// Binds a table function in one of those languages. The plan has the columns of `input` too, and the names are the
/// function's alone.
Source call_foreign_table_function(Binder& binder, const catalog::Function& function, const catalog::Overload& overload,
                                   const plan::Exprs& args, const ForeignInput& input);

// policies.cpp
/// Applies a relation's row access policy and masks to its rows. The plan keeps the unmasked columns, under no name.
Source protect(Binder& binder, const catalog::Relation& relation, Source rows);
/// Returns a tag's value on the column or table that the innermost policy protects.
Value tag_in_policy(Binder& binder, const std::string& tag, bool of_column, Location location);

// sample.cpp
plan::PlanRef bind_sample(Binder& binder, const plan::PlanRef& rows, const sql::Sample& sample);

// select.cpp
/// Binds a SELECT together with the ORDER BY and LIMIT of `query`.
Source bind_select(Binder& binder, const sql::Select& select, const sql::Query& query, const Scope* outer);
/// Applies the ORDER BY and LIMIT of `query` to rows that are complete.
Source bind_order_and_limit(Binder& binder, const Source& rows, const sql::Query& query, const Scope* outer);

// star.cpp
std::vector<SelectList::Item> expand_star(Binder& binder, const sql::Star& star, Location location, const Scope& scope);

// query.cpp
/// Binds a query. The plan has exactly the named columns, in order.
Source bind_query(Binder& binder, const sql::Query& query, const Scope* outer);
/// Binds a view's or dynamic table's query, and applies its column list.
Source bind_stored_query(Binder& binder, const catalog::Relation& relation);
/// Returns the fields of a table or view with these rows. Throws unless each has a name of its own.
BoundQuery describe_stored(const Binder& binder, const Source& rows, const std::vector<catalog::Field>& declared);
/// Renames columns by position. There may be fewer names than columns.
void apply_column_names(NamedColumns& columns, const sql::Identifiers& names);

// set_operations.cpp
Source bind_values(Binder& binder, const sql::Values& values, const Scope* outer);
/// Throws unless the rows are all of one length, and returns it.
std::size_t width_of(const sql::Values& values);
Source combine_sets(Binder& binder, const sql::SetOperation& operation, std::vector<Source> inputs);
/// Converts the rows to the types of `like`, by position.
plan::PlanRef convert_rows(Binder& binder, const Source& rows, const plan::Columns& like, Location location);

// from.cpp
Source bind_table(Binder& binder, const sql::TableRef& table, const Scope* outer);
Source bind_relation(Binder& binder, const catalog::Relation& relation, Location location);
/// Does the same without the relation's own policies. Only a caller that applies them, or copies them, may use this.
Source bind_unprotected(Binder& binder, const catalog::Relation& relation, Location location);
/// Scans a table. With `with_row_id`, the plan's first column is the row id.
Source scan_table(Binder& binder, const catalog::Relation& table, bool with_row_id);
void apply_aliases(NamedColumns& columns, const sql::TableRef& table);

// history.cpp
/// Binds a table or view with AT, BEFORE or CHANGES.
Source bind_history(Binder& binder, const catalog::Relation& relation, const sql::NamedTable& table);
Instant bind_time_point(Binder& binder, const sql::TimePoint& point);
Source bind_stream(Binder& binder, const catalog::Relation& stream, Location location);
/// Returns the relation's own columns, and a plan of just those, as `bind_unprotected` gives them.
Source visible_rows(Binder& binder, const catalog::Relation& relation, Location location);
/// Returns `changes`, which has the form that Past gives, with the names of `rows` and the METADATA$ columns.
Source with_metadata(Source rows, const plan::PlanRef& changes);

// joins.cpp
Source bind_join(Binder& binder, const sql::Join& join, Location location, const Scope* outer);
/// Returns the columns of both. Throws if a table name or alias is on both sides.
NamedColumns side_by_side(NamedColumns left, const NamedColumns& right, Location location);

// table_functions.cpp
/// Returns whether the table is FLATTEN, or another function that runs on each row of the left side: SPLIT_TO_TABLE or
/// GETNEXTVAL.
bool is_flatten(const sql::TableRef& table);
/// Binds FLATTEN over `input`. The plan has the rows of `input` too; the names are FLATTEN's alone. `left_join` keeps
/// the rows with no element.
Source bind_flatten(Binder& binder, const sql::Call& call, const plan::PlanRef& input, const Scope& scope,
                    bool left_join);
Source bind_table_function(Binder& binder, const sql::Call& call, const Scope* outer);

Source source_of(Table table);

// stages.cpp
Source bind_stage(Binder& binder, const sql::StageTable& table);

// pivot.cpp
Source bind_pivot(Binder& binder, const sql::Pivot& pivot, const Scope* outer);
Source bind_unpivot(Binder& binder, const sql::Unpivot& unpivot, Location location, const Scope* outer);

}  // namespace firn::bind
