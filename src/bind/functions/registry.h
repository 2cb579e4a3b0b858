#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bind/scalar_context.h"
#include "plan/plan.h"

// The built-in functions. One table drives the binder, SHOW FUNCTIONS, completion and the reference page.
// Not here, since they are not functions of values: CAST, GROUPING, IDENTIFIER and the table functions.
// EXTRACT(p FROM x) is the function EXTRACT(p, x), and POSITION(a IN b) is POSITION(a, b).
namespace firn::bind {

enum class FunctionKind : std::uint8_t {
  Scalar,
  Aggregate,  ///< It may be called with or without OVER.
  Window,     ///< It may be called only with OVER.
};

/// The frame of a call with OVER (... ORDER BY ...) that names none. Without ORDER BY it is the whole partition.
enum class DefaultFrame : std::uint8_t {
  None,         ///< Takes no frame: ranks, LAG and LEAD.
  UpToCurrent,  ///< RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW.
  WholePartition,
};

struct FunctionDefinition;

struct FunctionInfo {
  std::string name;
  std::string_view family;
  /// The parameters as the reference shows them: `text base, integer length, [text pad = ' ']`.
  std::string_view parameters;
  std::string_view summary;
  FunctionKind kind = FunctionKind::Scalar;
  DefaultFrame frame = DefaultFrame::UpToCurrent;
  bool needs_order = false;         ///< OVER must have an ORDER BY.
  bool takes_window_calls = false;  ///< Its arguments may call window functions.
  bool takes_ignore_nulls = false;  ///< IGNORE NULLS and RESPECT NULLS are allowed.
  bool takes_lambda = false;
  std::size_t least_arguments = 0;
  std::optional<std::size_t> most_arguments;  ///< This is empty if the last parameter repeats.
  /// The argument that may be a bare word such as `month`, or -1. Pass that word as a string_literal.
  int date_part_argument = -1;
  const FunctionDefinition* definition = nullptr;
};

/// Finds a function by its upper-case name. Returns null if there is none.
const FunctionInfo* find_function(std::string_view name);
/// Returns whether Snowflake has a function of this name that is not in the table.
bool is_lacking_function(std::string_view name);
/// Returns the functions in order of name. Each synonym has its own entry.
const std::vector<FunctionInfo>& all_functions();

/// A lambda argument, such as `x -> x + 1`.
struct Lambda {
  /// The type of each parameter, of kind Null where none was declared.
  std::vector<Type> types;
  /// Binds the body, with these for the parameters.
  std::function<plan::ExprRef(const plan::Exprs&)> body;
};

/// Checks the number of arguments, coerces them and lowers the call to primitives. A `lambda` is the
/// last argument, and `args` has a NULL in its place.
plan::ExprRef bind_scalar_call(const FunctionInfo& function, plan::Exprs args, const ScalarContext& context,
                               const Lambda* lambda = nullptr);

/// A call of an aggregate or window function as written. COUNT(*) has no arguments.
struct AggregateUse {
  struct Key {
    plan::ExprRef expr;
    bool descending = false;
    bool nulls_first = false;
  };
  plan::Exprs args;
  bool distinct = false;
  std::vector<Key> within_group;
  bool windowed = false;
};

/// Collects what one aggregate or window call needs computed.
class AggregateSink {
 public:
  virtual ~AggregateSink() = default;
  /// Returns a column of the operator's input that holds `expr`. Equal expressions should get the same column.
  virtual plan::Column input(const plan::ExprRef& expr) = 0;
  /// Adds the call (under the use's OVER clause, if it has one), and gives a reference to its result.
  virtual plan::ExprRef add(plan::AggregateCall call) = 0;
};

/// Adds one or more calls to `sink`, and returns the function's value as an expression over their results.
plan::ExprRef bind_aggregate_call(const FunctionInfo& function, AggregateUse use, AggregateSink& sink,
                                  const ScalarContext& context);

/// Binds the offset of `RANGE BETWEEN INTERVAL 'text' PRECEDING`, as a literal for plan::Frame::Bound. `key` is the
/// type of the ORDER BY column. A plain number needs no help: pass its literal.
plan::ExprRef bind_frame_interval(std::string_view text, const Type& key, const ScalarContext& context);

}  // namespace firn::bind
