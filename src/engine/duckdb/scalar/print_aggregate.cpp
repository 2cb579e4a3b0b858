// Prints aggregate and window calls as DuckDB's SQL.

#include <fmt/core.h>

#include <array>

#include "base/join.h"
#include "base/strings.h"
#include "engine/duckdb/scalar/aggregates.h"
#include "engine/duckdb/scalar/native.h"
#include "engine/duckdb/scalar/register.h"
#include "engine/duckdb/scalar/scalar.h"
#include "plan/statistics.h"
#include "plan/traverse.h"
#include "types/value_text.h"

namespace firn::engine::duck {
namespace {

using enum plan::AggregateFunction;

std::string print_argument(const plan::ExprRef& expr) { return print_expression(expr, {}); }

std::string_view native_name(plan::AggregateFunction function) {
  switch (function) {
    case Count:
      return "count";
    case Sum:
      return "sum";
    case Avg:
      return "avg";
    case Min:
      return "min";
    case Max:
      return "max";
    case ArrayAgg:
    case ListAgg:
      return "string_agg";
    case First:
      return "first";
    case Mode:
      return "mode";
    case PercentileCont:
      return "quantile_cont";
    case PercentileDisc:
      return "quantile_disc";
    case BitAnd:
      return "bit_and";
    case BitOr:
      return "bit_or";
    case BitXor:
      return "bit_xor";
    case RowNumber:
      return "row_number";
    case Rank:
      return "rank";
    case DenseRank:
      return "dense_rank";
    case PercentRank:
      return "percent_rank";
    case CumeDist:
      return "cume_dist";
    case Ntile:
      return "ntile";
    case Lag:
      return "lag";
    case Lead:
      return "lead";
    case FirstValue:
      return "first_value";
    case LastValue:
      return "last_value";
    case NthValue:
      return "nth_value";
    default:
      return "";
  }
}

/// Whether the call gives a NUMBER between two values. DuckDB's quantile_cont would keep only 15 digits of their gap.
bool interpolates_numbers(const plan::AggregateCall& call) {
  return call.function == PercentileCont && call.type.kind == TypeKind::Number && plan::is_percentile(call);
}

class AggregatePrinter {
 public:
  /// `over` follows each of DuckDB's own calls; it is empty outside a window.
  AggregatePrinter(const plan::AggregateCall& call, std::string over, bool ignore_nulls)
      : call_(call), over_(std::move(over)), ignore_nulls_(ignore_nulls) {
    for (const plan::ExprRef& arg : call.args) args_.push_back(print_argument(arg));
  }

  [[nodiscard]] std::string print() const {
    const std::string_view name = native_name(call_.function);
    const std::string all = join_text(args_, ",");
    if (plan::is_moments(call_)) return moments(call_.function);
    if (const std::optional<plan::AggregateCall> gathering = plan::moments_for(call_))
      return statistic(moments(gathering->function));
    switch (call_.function) {
      case Count:
        return apply(name, all.empty() ? "*" : all);
      case Sum:
        return apply(name, all) + "::" + print_type(call_.type);
      case Avg:
        return average();
      case Min:
      case Max:
        if (!call_.type.is_semi_structured()) return apply(name, all);
        // A NUMBER and a FLOAT of one size sort alike, so their text decides, and not the order of the rows.
        return fmt::format("arg_{0}({1},row({2},{1})){3}", name, all, sortable(all, call_.type), over_);
      case ArrayAgg:
        return "('['||" + concatenation(Type::variant(), "','") + "||']')";
      case ListAgg:
        return concatenation(Type::varchar(), args_.size() > 1 ? args_[1] : "''");
      case First:
      case FirstValue:
      case LastValue:
        return apply(name, all + within_group());
      case Mode:
        return apply(name, all + " ORDER BY " + all);
      case PercentileCont:
      case PercentileDisc:
        if (over_.empty()) return plan::is_percentile(call_) ? percentile() : apply(name, all);
        // Over a window, Firn's own percentile copies the values of each row's frame, so it is the last resort.
        if (!interpolates_numbers(call_)) return apply(name, all);
        return plan::fraction_of(call_) == 0.5 ? moving_median() : percentile();
      case BitAnd:
      case BitOr:
      case BitXor:
        return apply(name, all + "::HUGEINT") + "::DECIMAL(38,0)";
      case Ntile:
        return apply(name, all + "::BIGINT");
      case Lag:
      case Lead:
      case NthValue:
        return apply(name, positional_arguments() + within_group());
      default:
        return apply(name, all);
    }
  }

 private:
  [[nodiscard]] std::string apply(std::string_view name, const std::string& args) const {
    return fmt::format("{}({}{}{}){}", name, call_.distinct ? "DISTINCT " : "", args,
                       ignore_nulls_ ? " IGNORE NULLS" : "", over_);
  }

  [[nodiscard]] std::string within_group() const {
    return call_.order.empty() ? "" : " ORDER BY " + print_ordering(call_.order);
  }

  [[nodiscard]] std::string moments(plan::AggregateFunction function) const {
    const Type& type = call_.args[0]->type;
    const bool of_numbers = type.kind == TypeKind::Number;
    return apply(moments_function(function, of_numbers), of_numbers ? digits_at(type) : join_text(args_, ","));
  }

  [[nodiscard]] std::string statistic(const std::string& moments) const {
    const std::string args =
        fmt::format("{},{},{}", moments, static_cast<int>(plan::statistic_of(call_)), plan::scale_of_values(call_));
    if (call_.type.kind == TypeKind::Float)
      return fmt::format("{}({})", kernels::kernel_name(plan::Function::FromMoments), args);
    return fmt::format("{}({}({},{}))", number_function(call_.type),
                       kernels::kernel_name(plan::Function::NumberFromMoments), args, call_.type.scale);
  }

  /// Returns the first argument at just the type's scale, for an aggregate that reads its bare digits.
  [[nodiscard]] std::string digits_at(const Type& type) const {
    return type.scale == 0 ? args_[0] : args_[0] + "::" + print_type(type);
  }

  [[nodiscard]] std::string average() const {
    return fmt::format("{}({}({},{},{}))", number_function(call_.type), kernels::kernel_name(plan::Function::Divide),
                       apply("sum", args_[0]), apply("count", args_[0]), call_.type.scale);
  }

  [[nodiscard]] std::string percentile() const {
    const bool is_float = call_.type.kind == TypeKind::Float;
    const std::string found =
        apply(percentile_function(is_float),
              fmt::format("{},{},{}", digits_at(call_.type), args_[1], call_.function == PercentileDisc));
    return is_float ? found : fmt::format("{}({})", number_function(call_.type), found);
  }

  /// The lower of the two middle values is the discrete median, and the upper is that of the negated values.
  [[nodiscard]] std::string moving_median() const {
    const std::string value = args_[0] + "::" + print_type(call_.type);
    return fmt::format("{}({}({}-{},2::BIGINT,{}))", number_function(call_.type),
                       kernels::kernel_name(plan::Function::Divide), apply("quantile_disc", value + ",0.5"),
                       apply("quantile_disc", "-(" + value + "),0.5"), call_.type.scale);
  }

  /// The default of LAG or LEAD is cast to the value's type, which must then be the wider one.
  [[nodiscard]] std::string positional_arguments() const {
    std::vector<std::string> args = args_;
    if (args.size() > 1) args[1] += "::BIGINT";
    if (args.size() > 2) args[0] = fmt::format("(CASE WHEN true THEN {} ELSE {} END)", args[0], args[2]);
    return join_text(args, ",");
  }

  [[nodiscard]] std::string concatenation(const Type& as, const std::string& separator) const {
    const plan::ExprRef& value = call_.args[0];
    const std::string text = print_argument(plan::call(plan::Function::Cast, {value}, as));
    if (!call_.distinct) return apply("string_agg", text + ',' + separator + within_group());
    // With DISTINCT, DuckDB sorts only by an argument, and the text may not sort as the value does.
    const bool descending = !call_.order.empty() && call_.order.front().descending;
    return fmt::format(
        "array_to_string(list_transform(list_sort(list(DISTINCT {{k:{},v:{}}}) FILTER({} IS NOT NULL){},'{}'),"
        "lambda item:item.v),{})",
        sortable(args_[0], value->type), text, args_[0], over_, descending ? "DESC" : "ASC", separator);
  }

  const plan::AggregateCall& call_;
  std::string over_;
  bool ignore_nulls_;
  std::vector<std::string> args_;
};

/// Returns how far an interval such as `2 months 1000 microseconds` reaches from each row's time, since months differ
/// in length.
std::string print_reach(const std::string& interval, const plan::Column& key, bool backwards) {
  const std::vector<std::string_view> words = split_text(interval, " ");
  Int128 months = 0;
  Int128 nanoseconds = 0;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    const Int128 count = parse_digits(words[i], 0).value_or(0);
    (words[i + 1] == "months" ? months : nanoseconds) +=
        words[i + 1] == "microseconds" ? count * kNanosPerMicro : count;
  }
  std::string fixed = print_argument(plan::literal(nanoseconds, key.type));
  if (months == 0) return fixed;
  const plan::Exprs args{plan::integer(static_cast<int>(DatePart::Month)),
                         plan::literal(backwards ? -months : months, Type::counter()), plan::ref(key)};
  return fmt::format("(abs({}-{})+{})", print_argument(plan::call(plan::Function::AddTime, args, key.type)),
                     print_column(key.id), fixed);
}

std::string print_bound(const plan::Frame::Bound& bound, const plan::Ordering& order) {
  constexpr std::array<std::string_view, 5> kEdges{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                                   "UNBOUNDED FOLLOWING"};
  std::string offset;
  if (bound.offset) {
    offset = print_argument(bound.offset);
    if (bound.offset->type.kind == TypeKind::Varchar && order.front().column.type.counts_nanoseconds()) {
      offset =
          print_reach(std::get<std::string>(std::get<plan::Literal>(bound.offset->node).value), order.front().column,
                      (bound.edge == plan::Frame::Edge::Preceding) != order.front().descending);
    } else if (bound.offset->type.kind == TypeKind::Varchar) {
      offset += "::INTERVAL";
    } else if (!order.empty() && order.front().column.type.kind == TypeKind::Date) {
      offset += "::INTEGER";
    }
  }
  return offset + std::string(kEdges.at(static_cast<std::size_t>(bound.edge)));
}

}  // namespace

std::string print_aggregate(const plan::AggregateCall& call) { return AggregatePrinter(call, "", false).print(); }

std::string print_window(const plan::WindowCall& call, const plan::Columns& partition) {
  std::vector<std::string> clauses;
  if (!partition.empty()) {
    clauses.push_back("PARTITION BY " +
                      join_text(partition, ",", [](const plan::Column& c) { return print_column(c.id); }));
  }
  if (!call.order.empty()) clauses.push_back("ORDER BY " + print_ordering(call.order));
  const bool is_own = plan::is_moments(call.call) || plan::moments_for(call.call) || interpolates_numbers(call.call);
  if (is_own && plan::spans_partition(call)) {
    // Over a frame that DuckDB knows to be constant, its C API hands an aggregate one state as if it were an array.
    clauses.push_back(fmt::format("ROWS BETWEEN UNBOUNDED PRECEDING AND {} FOLLOWING", plan::kEndlessRows));
  } else if (call.frame) {
    clauses.push_back(fmt::format("{} BETWEEN {} AND {}", call.frame->rows ? "ROWS" : "RANGE",
                                  print_bound(call.frame->start, call.order),
                                  print_bound(call.frame->end, call.order)));
  }
  return AggregatePrinter(call.call, " OVER(" + join_text(clauses, " ") + ")", call.ignore_nulls).print();
}

std::string print_ordering(const plan::Ordering& order) {
  return join_text(order, ",", [](const plan::SortKey& key) {
    return fmt::format("{}{} NULLS {}", sortable(print_column(key.column.id), key.column.type),
                       key.descending ? " DESC" : "", key.nulls_first ? "FIRST" : "LAST");
  });
}

}  // namespace firn::engine::duck
