#include "runtime/operators/statistics.h"

#include <bit>

#include "types/percentile.h"

namespace firn::runtime {
namespace {

template <class Number, class Read>
ColumnVector percentiles(const plan::AggregateCall& call, const ColumnVector& values, const Rows& groups,
                         std::size_t count, StringArena& arena, Read read) {
  std::vector<std::vector<Number>> lists(count);
  for (std::size_t row = 0; row < groups.size(); ++row) {
    if (!values.is_null(row)) lists[groups[row]].push_back(read(row));
  }
  const bool is_discrete = call.function == plan::AggregateFunction::PercentileDisc;
  ColumnVector result;
  for (std::vector<Number>& list : lists)
    result.add(list.empty() ? Value() : Value(percentile_of(list, plan::fraction_of(call), is_discrete)), arena);
  return result;
}

}  // namespace

MomentsReader::MomentsReader(const plan::AggregateCall& call, const RowSet& input, Workspace& workspace)
    : function_(call.function) {
  for (const plan::ExprRef& arg : call.args)
    views_.emplace_back(*values_.emplace_back(evaluate(arg, input, workspace)), arg->type);
}

ColumnVector moments_by_group(const MomentsReader& reader, const Rows& groups, std::size_t count, StringArena& arena) {
  std::vector<Moments> all(count);
  for (std::size_t row = 0; row < groups.size(); ++row) reader.add(row, false, all[groups[row]]);
  ColumnVector result{Strings()};
  for (const Moments& moments : all) result.add_text(moments.bytes(), arena);
  return result;
}

ColumnVector percentiles_by_group(const plan::AggregateCall& call, const ColumnVector& values, const Rows& groups,
                                  std::size_t count, StringArena& arena) {
  const auto as_float = [&](std::size_t row) { return std::bit_cast<double>(values.words()[row]); };
  const auto as_digits = [&](std::size_t row) { return values.integer(row); };
  return call.type.kind == TypeKind::Float ? percentiles<double>(call, values, groups, count, arena, as_float)
                                           : percentiles<Int128>(call, values, groups, count, arena, as_digits);
}

}  // namespace firn::runtime
