// The functions that need an OVER clause.

#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;

using Primitive = plan::AggregateFunction;

constexpr std::int64_t kMostRows = 999'999'999'999;

template <Primitive Which, Type Result>
ExprRef ranking(const Aggregation& call) {
  return call.add(Which, {}, Result);
}

ExprRef tile(const Aggregation& call) {
  return call.add(Primitive::Ntile, {plan::integer(call.constant(0, 1, kMostRows))}, kCount);
}

template <Primitive Which>
ExprRef neighbour(const Aggregation& call) {
  if (!call.has(2)) return call.add(Which, call.args, call[0]->type);
  const Exprs values = unify({call[0], call[2]}, call.context);
  return call.add(Which, {values[0], call[1], values[1]}, values[0]->type);
}

template <Primitive Which>
ExprRef in_frame(const Aggregation& call) {
  Exprs args{call[0]};
  if (call.has(1)) args.push_back(plan::integer(call.constant(1, 1, kMostRows)));
  return call.add(Which, args, call[0]->type);
}

ExprRef share(const Aggregation& call) {
  const ExprRef total =
      bind_aggregate_call(*find_function("SUM"), {.args = call.args, .windowed = true}, call.sink, call.context);
  return bind_arithmetic(Arithmetic::Divide, call[0], call.apply("NULLIFZERO", {total}), call.context);
}

ExprRef true_events(const Aggregation& call) {
  return call.add(Primitive::Count, {only_if(call[0], plan::boolean(true))}, kCount);
}

ExprRef change_events(const Aggregation& call) {
  const ExprRef before = call.add(Primitive::Lag, {call[0], plan::integer(1)}, call[0]->type);
  const ExprRef changed = bind_comparison(plan::Function::NotEqual, call[0], before, call.context);
  return call.add(Primitive::Count, {only_if(changed, plan::boolean(true))}, kCount);
}

}  // namespace

FunctionFamily window_functions() {
  constexpr WindowTraits kRank{FunctionKind::Window, DefaultFrame::None};
  constexpr WindowTraits kNeighbour{FunctionKind::Window, DefaultFrame::None, true};
  constexpr WindowTraits kInFrame{FunctionKind::Window, DefaultFrame::WholePartition, true};
  constexpr WindowTraits kEvents{.kind = FunctionKind::Window, .takes_window_calls = true};
  constexpr std::string_view kOffset = "any value, [integer offset = 1], [any default]";
  return {
      {"CONDITIONAL_CHANGE_EVENT", "any value",
       "How many times so far the value differed from the row before. NULL differs from nothing.", nullptr,
       change_events, kEvents},
      {"CONDITIONAL_TRUE_EVENT", "boolean condition",
       "How many rows so far meet the condition, which may call LAG or LEAD.", nullptr, true_events, kEvents},
      {"CUME_DIST", "", "The share of rows up to this one and its peers.", nullptr,
       ranking<Primitive::CumeDist, kFloat>, kRank},
      {"DENSE_RANK", "", "The rank, without gaps after ties.", nullptr, ranking<Primitive::DenseRank, kCount>, kRank},
      {"FIRST_VALUE", "any value", "The value in the frame's first row. The default frame is the whole partition.",
       nullptr, in_frame<Primitive::FirstValue>, kInFrame},
      {"LAG", kOffset, "The value in an earlier row.", nullptr, neighbour<Primitive::Lag>, kNeighbour},
      {"LAST_VALUE", "any value", "The value in the frame's last row. The default frame is the whole partition.",
       nullptr, in_frame<Primitive::LastValue>, kInFrame},
      {"LEAD", kOffset, "The value in a later row.", nullptr, neighbour<Primitive::Lead>, kNeighbour},
      {"NTH_VALUE", "any value, integer n",
       "The value in the frame's nth row. The default frame is the whole partition.", nullptr,
       in_frame<Primitive::NthValue>, kInFrame},
      {"NTILE", "integer count", "Which of so many near-equal groups the row is in, from 1.", nullptr, tile, kRank},
      {"PERCENT_RANK", "", "The rank, scaled from 0 to 1.", nullptr, ranking<Primitive::PercentRank, kFloat>, kRank},
      {"RANK", "", "The rank, with gaps after ties.", nullptr, ranking<Primitive::Rank, kCount>, kRank},
      {"RATIO_TO_REPORT",
       "number value",
       "The value's share of the partition's sum; NULL if that is zero.",
       nullptr,
       share,
       {.kind = FunctionKind::Window, .frame = DefaultFrame::WholePartition, .needs_order = false}},
      {"ROW_NUMBER", "", "The row's number in its partition, from 1.", nullptr, ranking<Primitive::RowNumber, kCount>,
       kRank},
  };
}

}  // namespace firn::bind
