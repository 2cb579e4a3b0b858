// Prints aggregate and window calls as Trino's SQL.

#include <fmt/core.h>

#include <array>
#include <map>

#include "base/join.h"
#include "base/strings.h"
#include "engine/trino/scalar/json.h"
#include "types/time_text.h"

namespace firn::engine::trino {
namespace {

using enum plan::AggregateFunction;
using Edge = plan::Frame::Edge;

/// Returns Trino's name for an aggregate that means the same there.
std::string_view native_name(plan::AggregateFunction function) {
  static const std::map<plan::AggregateFunction, std::string_view> kNames{{VarianceSample, "var_samp"},
                                                                          {VariancePopulation, "var_pop"},
                                                                          {CovarianceSample, "covar_samp"},
                                                                          {CovariancePopulation, "covar_pop"},
                                                                          {Correlation, "corr"},
                                                                          {RowNumber, "row_number"},
                                                                          {Rank, "rank"},
                                                                          {DenseRank, "dense_rank"},
                                                                          {PercentRank, "percent_rank"},
                                                                          {CumeDist, "cume_dist"},
                                                                          {FirstValue, "first_value"},
                                                                          {LastValue, "last_value"}};
  const auto found = kNames.find(function);
  return found == kNames.end() ? "" : found->second;
}

/// Returns how many decimals a percentile's fraction has, but at least one and at most twelve.
int decimals_of(double fraction) {
  constexpr int kMost = 12;
  const std::string text = fmt::format("{:.{}f}", std::abs(fraction), kMost);
  return std::max(1, static_cast<int>(text.find_last_not_of('0')) - 1);
}

/// An aggregate cannot stand inside a lambda, so each is the first argument of whatever works on its result.
class AggregatePrinter {
 public:
  /// `over` follows each of Trino's own calls; it is empty outside a window.
  AggregatePrinter(const plan::AggregateCall& call, Sql over) : call_(call), over_(std::move(over)) {
    for (const plan::ExprRef& arg : call.args) args_.push_back({print_expression(arg), arg->type});
  }

  [[nodiscard]] Sql print() const {
    const Type& type = call_.type;
    switch (call_.function) {
      case Count:
        return whole(count());
      case Sum:
        return sum().as(type);
      case Avg:
        if (type.kind == TypeKind::Float) return fill("(@0/@1)", {sum().sql, count()});
        return quotient(sum(), {count(), Type::counter()}, type);
      case VarianceSample:
      case VariancePopulation:
        return args_[0].type.kind == TypeKind::Number ? exact_variance() : native();
      case Min:
      case Max:
        return extreme();
      case ArrayAgg:
        return json_array(each(values(), [&](const Sql& x) { return json_of({x, args_[0].type}, ""); }));
      case ListAgg:
        return listing();
      case First:
        return fill("element_at(@0,1)", {apply("array_agg", args_[0].sql + within_group())});
      case Mode:
        return fill("array_min(transform(map_entries(@0),e#->ROW(-e#[2],e#[1])))[2]",
                    {apply("histogram", args_[0].sql)});
      case PercentileCont:
      case PercentileDisc:
        return percentile();
      case BitAnd:
      case BitOr:
        return whole(apply(call_.function == BitAnd ? "bitwise_and_agg" : "bitwise_or_agg", args_[0].whole()));
      case Ntile:
        return whole(apply("ntile", args_[0].whole()));
      case Lag:
      case Lead:
        return neighbour();
      case NthValue:
        return apply("nth_value", args_[0].as(type) + "," + args_[1].whole());
      default:
        return native();
    }
  }

 private:
  [[nodiscard]] Sql whole(const Sql& sql) const { return Operand{sql, Type::counter()}.as(call_.type); }
  /// Trino has no DISTINCT over a window.
  [[nodiscard]] bool lists_to_be_distinct() const { return call_.distinct && !over_.empty(); }

  [[nodiscard]] Sql apply(std::string_view name, const Sql& args) const {
    return fmt::format("{}({}{}){}", name, call_.distinct && over_.empty() ? "DISTINCT " : "", args, over_);
  }

  [[nodiscard]] Sql native() const {
    const std::string_view name = native_name(call_.function);
    if (name.empty() || lists_to_be_distinct()) {
      const std::string own = call_.function == BitXor ? "BITXOR_AGG" : ascii_upper(plan::name_of(call_.function));
      throw refusal(name.empty() ? own : own + " with DISTINCT over a window");
    }
    const Sql sql = apply(name, join_text(args_, ",", &Operand::sql));
    return call_.type.kind == TypeKind::Number && args_.empty() ? whole(sql) : sql;
  }

  [[nodiscard]] Sql within_group() const {
    return call_.order.empty() || call_.distinct || !over_.empty() ? "" : " ORDER BY " + print_ordering(call_.order);
  }

  /// Returns an array of the values that are not NULL, in order, or NULL if there are none.
  [[nodiscard]] Sql values() const {
    Sql all = fill("filter(@0,x#->x# IS NOT NULL)", {apply("array_agg", args_[0].sql + within_group())});
    if (call_.distinct) {
      all = "array_distinct(" + all + ")";
      all = args_[0].type.is_semi_structured() ? json_sorted(all) : "array_sort(" + all + ")";
      if (!call_.order.empty() && call_.order.front().descending) all = "reverse(" + all + ")";
    }
    return fill("IF(cardinality(@0)>0,@0)", {all});
  }

  [[nodiscard]] Sql distinct_values() const {
    return fill("array_distinct(filter(@0,x#->x# IS NOT NULL))", {apply("array_agg", args_[0].sql)});
  }

  [[nodiscard]] Sql count() const {
    if (lists_to_be_distinct()) return fill("coalesce(cardinality(@0),0)", {distinct_values()});
    return apply("count", args_.empty() ? "*" : args_[0].sql);
  }

  [[nodiscard]] Operand sum() const {
    const Type& from = args_[0].type;
    const Type type = from.kind == TypeKind::Float ? from : Type::number(kMaxPrecision, from.scale);
    if (!lists_to_be_distinct())
      return {apply("sum", print_type(from) == "BIGINT" ? args_[0].as(type) : args_[0].sql), type};
    return {fmt::format("reduce({0},CAST(NULL AS {1}),(s,x)->CAST(coalesce(s+x,x) AS {1}),s->s)", distinct_values(),
                        print_type(type)),
            type};
  }

  /// Trino's own variance would round each value to a DOUBLE. Its NUMBER type has room for the sum of their squares.
  [[nodiscard]] Sql exact_variance() const {
    const auto total = [&](bool of_squares) {
      const auto term = [&](const Sql& x) { return of_squares ? as_number(x) + '*' + as_number(x) : as_number(x); };
      if (!call_.distinct) return apply("sum", term(args_[0].sql));
      // Distinct values can have equal squares, so they are summed from a list.
      return fmt::format("reduce({},NUMBER '0',(s,x)->s+{},s->s)", distinct_values(), term("x"));
    };
    const Sql sums = fmt::format("ARRAY[{},{},{}]", as_number(count()), total(false), total(true));
    return with(sums, [&](const Sql& all) {
      const Sql spread = fill("(@0[1]*@0[3]-@0[2]*@0[2])", {all});
      const Sql pairs = fill("IF(@0[1]>@1,@0[1]*(@0[1]-@1))", {all, call_.function == VarianceSample ? "1" : "0"});
      if (call_.type.kind == TypeKind::Float) return fill("(CAST(@0 AS DOUBLE)/CAST(@1 AS DOUBLE))", {spread, pairs});
      return quotient_of_numbers(spread, pairs, call_.type);
    });
  }

  [[nodiscard]] Sql extreme() const {
    const std::string name = call_.function == Min ? "min" : "max";
    const Sql value = args_[0].as(call_.type);
    const auto over = [&](const std::string& function, const Sql& args) { return function + "(" + args + ")" + over_; };
    // A NUMBER and a FLOAT of one size sort alike, so their text decides.
    if (call_.type.is_semi_structured())
      return over(name + "_by", value + ",concat(" + sortable(value, call_.type) + ",chr(0)," + value + ")");
    if (call_.type.kind != TypeKind::Float || call_.function == Min) return over(name, value);
    return fill("IF(@0,nan(),@1)", {over("bool_or", "is_nan(" + value + ")"), over(name, value)});
  }

  [[nodiscard]] Sql listing() const {
    const Type& type = args_[0].type;
    const Sql texts = each(values(), [&](const Sql& x) {
      return type.is_semi_structured() ? json_text(unless_equal(x, "'null'")) : text_of({x, type}, "");
    });
    return fill("array_join(filter(@0,x#->x# IS NOT NULL),@1)", {texts, args_.size() > 1 ? args_[1].sql : "''"});
  }

  [[nodiscard]] Sql percentile() const {
    const double fraction = std::get<double>(std::get<plan::Literal>(call_.args[1]->node).value);
    const Sql share = print_literal(std::abs(fraction), Type::floating());
    return with("array_sort(" + values() + ")", [&](const Sql& all) {
      if (call_.function == PercentileDisc)
        return fill("element_at(@0,@2greatest(1,CAST(ceiling(cardinality(@0)*@1) AS BIGINT)))",
                    {all, share, fraction < 0 ? "-" : ""});
      return with(fill("((cardinality(@0)-1)*@1)", {all, share}), [&](const Sql& place) {
        const Type& type = call_.type;
        const auto value = [&](const char* rounding) {
          return Operand{fill("@0[CAST(@2(@1) AS BIGINT)+1]", {all, place, rounding}), args_[0].type};
        };
        const Sql weight = fill("(@0-floor(@0))", {place});
        if (type.kind == TypeKind::Float)
          return fill("(@0+(@1-@0)*@2)", {value("floor").as(type), value("ceiling").as(type), weight});
        const Type exact = Type::number(kMaxPrecision, args_[0].type.scale);
        const Operand gap{fill("(@0-@1)", {value("ceiling").as(exact), value("floor").as(exact)}), exact};
        const Type of_weight = Type::number(Type::counter().precision, decimals_of(fraction));
        const Sql step = product(gap, {Operand{weight, Type::floating()}.as(of_weight), of_weight}, type);
        return fill("CAST(@0+@1 AS @2)", {value("floor").as(type), step, print_type(type)});
      });
    });
  }

  [[nodiscard]] Sql neighbour() const {
    const auto* literal = call_.args.size() > 1 ? call_.args[1]->as<plan::Literal>() : nullptr;
    const Int128* offset = literal != nullptr ? std::get_if<Int128>(&literal->value) : nullptr;
    const bool turns = offset != nullptr && *offset < 0;
    Sql args = args_[0].as(call_.type);
    if (args_.size() > 1) args += (turns ? ",-" : ",") + args_[1].whole();
    if (args_.size() > 2) args += "," + args_[2].as(call_.type);
    return apply((call_.function == Lag) != turns ? "lag" : "lead", args);
  }

  const plan::AggregateCall& call_;
  Sql over_;
  std::vector<Operand> args_;
};

/// Prints an interval from text such as `2 months` or `1000 microseconds`.
Sql print_interval(const std::string& text, const Type& key) {
  const std::vector<std::string_view> words = split_text(text, " ");
  const std::int64_t count = std::stoll(text);
  if (words.size() > 2 || words[1] == "nanoseconds" ||
      (words[1] != "months" && count % (key.kind == TypeKind::Date ? kMicrosPerDay : 1000) != 0))
    throw refusal("a RANGE frame whose INTERVAL has several parts, or is finer than a millisecond or than its key");
  if (words[1] == "months") return fmt::format("INTERVAL '{}' MONTH", count);
  return fmt::format("INTERVAL '{} {}' DAY TO SECOND", count / kMicrosPerDay, format_time({count}, "HH24:MI:SS.FF3"));
}

Sql print_bound(const plan::Frame::Bound& bound, bool rows, const plan::Ordering& order) {
  constexpr std::array kEdges{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING", "UNBOUNDED FOLLOWING"};
  Sql offset;
  if (bound.offset && bound.offset->type.kind == TypeKind::Varchar) {
    offset = print_interval(std::get<std::string>(std::get<plan::Literal>(bound.offset->node).value),
                            order.front().column.type);
  } else if (bound.offset) {
    offset = rows ? print_as(bound.offset, Type::counter()) : print_expression(bound.offset);
  }
  return offset + kEdges.at(static_cast<std::size_t>(bound.edge));
}

/// Trino has no order within a window's aggregate, so the window itself takes it.
plan::WindowCall with_one_order(plan::WindowCall call) {
  const plan::AggregateFunction function = call.call.function;
  if (call.call.order.empty() || call.call.distinct ||
      (function != ArrayAgg && function != ListAgg && function != First))
    return call;
  if (call.frame &&
      (call.frame->start.edge != Edge::UnboundedPreceding || call.frame->end.edge != Edge::UnboundedFollowing))
    throw refusal("ARRAY_AGG, LISTAGG, MIN_BY or MAX_BY with an order of its own over part of a partition");
  call.order = call.call.order;
  call.frame = plan::Frame{.rows = true};
  return call;
}

Sql print_frame(const plan::WindowCall& call, const plan::Columns& partition) {
  Sql sql;
  if (!partition.empty())
    sql +=
        "PARTITION BY " + join_text(partition, ",", [](const plan::Column& column) { return print_column(column.id); });
  if (!call.order.empty()) sql += " ORDER BY " + print_ordering(call.order);
  if (!call.frame) return sql;
  const plan::Frame& frame = *call.frame;
  return fmt::format("{} {} BETWEEN {} AND {}", sql, frame.rows ? "ROWS" : "RANGE",
                     print_bound(frame.start, frame.rows, call.order), print_bound(frame.end, frame.rows, call.order));
}

/// Prints a call that `picks_by_own_order`. `min_by` and `max_by` pass over the rows whose number is NULL.
Sql print_pick(const plan::WindowCall& window, const Sql& over) {
  const plan::AggregateCall& call = window.call;
  const Sql value = print_as(call.args[0], call.type);
  Sql number = print_column(call.order.front().column.id);
  if (window.ignore_nulls) number = fmt::format("IF({} IS NOT NULL,{})", value, number);
  if (call.function != NthValue)
    return fmt::format("{}_by({},{}){}", call.function == FirstValue ? "min" : "max", value, number, over);
  return fmt::format("element_at(min_by({0},{1},{2}){3},{2})", value, number, print_as(call.args[1], Type::counter()),
                     over);
}

}  // namespace

bool picks_by_own_order(const plan::AggregateCall& call) {
  return !call.order.empty() &&
         (call.function == FirstValue || call.function == LastValue || call.function == NthValue);
}

Sql print_aggregate(const plan::AggregateCall& call) { return AggregatePrinter(call, "").print(); }

Sql print_window(const plan::WindowCall& written, const plan::Columns& partition) {
  const plan::WindowCall call = with_one_order(written);
  const Sql over = " OVER(" + print_frame(call, partition) + ")";
  if (picks_by_own_order(call.call)) return print_pick(call, over);
  return AggregatePrinter(call.call, call.ignore_nulls ? " IGNORE NULLS" + over : over).print();
}

Sql print_ordering(const plan::Ordering& order) {
  return join_text(order, ",", [](const plan::SortKey& key) {
    return fmt::format("{}{} NULLS {}", sortable(print_column(key.column.id), key.column.type),
                       key.descending ? " DESC" : "", key.nulls_first ? "FIRST" : "LAST");
  });
}

}  // namespace firn::engine::trino
