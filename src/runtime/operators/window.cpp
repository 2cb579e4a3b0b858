// Window functions. The rows are sorted once for each order, and each call then takes one pass over them.
#include <algorithm>
#include <deque>

#include "plan/statistics.h"
#include "plan/traverse.h"
#include "runtime/operators/groups.h"
#include "runtime/operators/numbers.h"
#include "runtime/operators/operators.h"
#include "runtime/operators/precedes.h"
#include "runtime/operators/statistics.h"

namespace firn::runtime {

using namespace plan;

namespace {

using Edge = Frame::Edge;

/// The positions from `begin` up to `end`.
struct Range {
  std::uint32_t begin = 0, end = 0;
};
using Ranges = Buffer<Range>;

/// The rows, partition after partition, each in one order. The other members are by position among those.
struct Sorted {
  Rows rows;
  Ranges partitions, peers;

  Sorted(const Ordering& order, const RowSet& input, Groups::Members members, StringArena& arena)
      : rows(std::move(members.rows)), partitions(rows.size()), peers(rows.size()) {
    const Precedes precedes(order, input, arena);
    const auto in_order = [&](std::uint32_t first, std::uint32_t second) {
      return precedes.or_lies_before(first, second);
    };
    for (std::size_t group = 0; group + 1 < members.starts.size(); ++group) {
      const Range partition{members.starts[group], members.starts[group + 1]};
      std::sort(rows.begin() + partition.begin, rows.begin() + partition.end, in_order);
      std::fill(partitions.begin() + partition.begin, partitions.begin() + partition.end, partition);
      for (Range alike{partition.begin, partition.begin + 1}; alike.end <= partition.end; ++alike.end) {
        if (alike.end < partition.end && !precedes(rows[alike.begin], rows[alike.end])) continue;
        std::fill(peers.begin() + alike.begin, peers.begin() + alike.end, alike);
        alike.begin = alike.end;
      }
    }
  }
};

/// Neither end of the frames ever moves back.
Ranges frames_of(const Frame& frame, const Sorted& sorted) {
  Ranges frames(sorted.rows.size());
  for (const bool is_end : {false, true}) {
    const Frame::Bound& bound = is_end ? frame.end : frame.start;
    const std::int64_t offset = bound.offset ? whole_number(bound.offset).value() : 0;
    for (std::uint32_t row = 0; row < frames.size(); ++row) {
      const Range partition = sorted.partitions[row];
      std::int64_t place = std::int64_t{row} + (is_end ? 1 : 0) + (bound.edge == Edge::Preceding ? -offset : offset);
      if (bound.edge == Edge::UnboundedPreceding) place = partition.begin;
      if (bound.edge == Edge::UnboundedFollowing) place = partition.end;
      if (bound.edge == Edge::CurrentRow && !frame.rows)
        place = is_end ? sorted.peers[row].end : sorted.peers[row].begin;
      (is_end ? frames[row].end : frames[row].begin) = static_cast<std::uint32_t>(
          std::clamp<std::int64_t>(place, is_end ? frames[row].begin : partition.begin, partition.end));
    }
  }
  return frames;
}

Words ranks(AggregateFunction function, const Sorted& sorted) {
  Words result(sorted.rows.size());
  for (std::uint32_t row = 0; row < result.size(); ++row) {
    const std::uint32_t first = sorted.partitions[row].begin;
    if (function != AggregateFunction::DenseRank) {
      result[row] = 1 + (function == AggregateFunction::Rank ? sorted.peers[row].begin : row) - first;
    } else {
      result[row] = (row == first ? 0 : result[row - 1]) + (row == sorted.peers[row].begin ? 1 : 0);
    }
  }
  return result;
}

/// `values` is null for COUNT(*).
Words frame_counts(const ColumnVector* values, const Ranges& frames) {
  Words before(frames.size() + 1, 0);
  for (std::size_t row = 0; row < frames.size(); ++row)
    before[row + 1] = before[row] + (values != nullptr && values->is_null(row) ? 0 : 1);
  Words counts(frames.size());
  std::ranges::transform(frames, counts.begin(), [&](Range frame) { return before[frame.end] - before[frame.begin]; });
  return counts;
}

ColumnVector frame_sums(const ColumnVector& values, const Ranges& frames, const Type& type) {
  WideWords before(frames.size() + 1, 0);
  for (std::size_t row = 0; row < frames.size(); ++row) {
    if (__builtin_add_overflow(before[row], values.integer(row), &before[row + 1])) throw Declined();
  }
  WideWords sums(frames.size());
  for (std::size_t row = 0; row < frames.size(); ++row) {
    if (__builtin_sub_overflow(before[frames[row].end], before[frames[row].begin], &sums[row])) throw Declined();
  }
  ColumnVector result{std::move(sums)};
  for (const std::int64_t known : frame_counts(&values, frames)) result.nulls.push_back(known == 0 ? 1 : 0);
  result.narrow_if_possible();
  if (!fits_precision(result, type.precision)) throw Declined();
  return result;
}

/// Returns the position of each frame's least or greatest value.
Rows frame_extremes(const ColumnVector& keys, bool greatest, const Ranges& frames) {
  Rows best(frames.size());
  const auto find = [&](const auto& values) {
    // Each of these rows is better than all that have entered the frame after it.
    std::deque<std::uint32_t> leaders;
    std::uint32_t next = 0;
    for (std::size_t row = 0; row < frames.size(); ++row) {
      for (; next < frames[row].end; ++next) {
        if (keys.is_null(next)) continue;
        while (!leaders.empty() && (values[leaders.back()] < values[next]) == greatest) leaders.pop_back();
        leaders.push_back(next);
      }
      while (!leaders.empty() && leaders.front() < frames[row].begin) leaders.pop_front();
      best[row] = leaders.empty() ? kNoRow : leaders.front();
    }
  };
  std::visit(find, keys.values);
  return best;
}

/// Returns the position that LAG, LEAD, FIRST_VALUE or LAST_VALUE reads for each row, or kNoRow.
Rows sources_of(const WindowCall& call, const Sorted& sorted) {
  const AggregateFunction function = call.call.function;
  Rows sources(sorted.rows.size());
  if (function == AggregateFunction::FirstValue || function == AggregateFunction::LastValue) {
    std::ranges::transform(frames_of(call.frame.value(), sorted), sources.begin(), [&](Range frame) {
      const std::uint32_t source = function == AggregateFunction::FirstValue ? frame.begin : frame.end - 1;
      return frame.begin < frame.end ? source : kNoRow;
    });
    return sources;
  }
  const std::int64_t offset = whole_number(call.call.args[1]).value();
  for (std::uint32_t row = 0; row < sources.size(); ++row) {
    const std::int64_t source = row + (function == AggregateFunction::Lag ? -offset : offset);
    const bool exists = source >= sorted.partitions[row].begin && source < sorted.partitions[row].end;
    sources[row] = exists ? static_cast<std::uint32_t>(source) : kNoRow;
  }
  return sources;
}

bool is_rank(AggregateFunction function) {
  return function == AggregateFunction::RowNumber || function == AggregateFunction::Rank ||
         function == AggregateFunction::DenseRank;
}

/// The call gives moments, or a statistic that follows from them.
ColumnVector frame_moments(const AggregateCall& call, const Ranges& frames, const RowSet& input, Workspace& workspace) {
  const MomentsReader reader(moments_for(call).value_or(call), input, workspace);
  Moments moments;
  Range held;
  ColumnVector result = blank(call.type, 0);
  const auto add = [&](const auto& value) {
    if (!value) return result.add(Value(), workspace.arena);
    result.add(Value(*value), workspace.arena);
  };
  for (const Range frame : frames) {
    for (; held.end < frame.end; ++held.end) reader.add(held.end, false, moments);
    for (; held.begin < frame.begin; ++held.begin) reader.add(held.begin, true, moments);
    if (is_moments(call)) {
      result.add_text(moments.bytes(), workspace.arena);
    } else if (call.type.kind == TypeKind::Float) {
      add(moments.statistic(statistic_of(call), scale_of_values(call)));
    } else {
      add(moments.statistic_digits(statistic_of(call), scale_of_values(call), call.type.scale));
    }
  }
  return result;
}

ColumnVector frame_averages(const Typed& values, const Ranges& frames, const Type& type, StringArena& arena) {
  const Type wide = Type::number(kMaxPrecision, values.type.scale);
  const ColumnVectorRef sums = share(frame_sums(*values.values, frames, wide));
  const ColumnVectorRef counts = share({frame_counts(values.values.get(), frames)});
  return *call_kernel(Function::Divide, {{sums, wide}, {counts, Type::counter()}}, type, frames.size(), arena);
}

bool sums_frames(const AggregateCall& call) {
  return can_aggregate(call) || (!call.distinct && (moments_for(call) || call.function == AggregateFunction::Avg));
}

/// `input` and the result are in the order of `sorted`.
ColumnVector in_order(const WindowCall& window, const Sorted& sorted, const RowSet& input, Workspace& workspace) {
  const AggregateCall& call = window.call;
  const auto argument = [&](std::size_t i) {
    return conformed(evaluate(call.args[i], input, workspace), call.args[i]->type, call.type);
  };
  if (is_rank(call.function)) return {ranks(call.function, sorted)};
  if (!sums_frames(call)) {
    const Rows sources = sources_of(window, sorted);
    ColumnVector result = gather(*argument(0), sources);
    if (call.args.size() < 3) return result;
    Rows outside;
    for (std::uint32_t row = 0; row < sources.size(); ++row) {
      if (sources[row] == kNoRow) outside.push_back(row);
    }
    scatter(gather(*argument(2), outside), outside, result);
    return result;
  }
  const Ranges frames = frames_of(window.frame.value(), sorted);
  if (is_moments(call) || moments_for(call)) return frame_moments(call, frames, input, workspace);
  if (call.function == AggregateFunction::Avg)
    return frame_averages({evaluate(call.args[0], input, workspace), call.args[0]->type}, frames, call.type,
                          workspace.arena);
  if (call.function == AggregateFunction::Count)
    return {frame_counts(call.args.empty() ? nullptr : evaluate(call.args[0], input, workspace).get(), frames)};
  if (call.function == AggregateFunction::Sum) return frame_sums(*argument(0), frames, call.type);
  const ColumnVectorRef values = argument(0);
  return gather(*values,
                frame_extremes(*comparable(values, call.type), call.function == AggregateFunction::Max, frames));
}

}  // namespace

bool can_run_window(const WindowCall& window) {
  const AggregateCall& call = window.call;
  if (is_rank(call.function) || (spans_partition(window) && can_aggregate(call))) return true;
  if (window.ignore_nulls || !call.order.empty() || is_percentile(call)) return false;
  if (call.function == AggregateFunction::Lag || call.function == AggregateFunction::Lead)
    return call.args.size() > 1 && whole_number(call.args[1]);
  const auto is_known = [&](const Frame::Bound& bound) {
    return !bound.offset || (window.frame->rows && whole_number(bound.offset));
  };
  return window.frame && is_known(window.frame->start) && is_known(window.frame->end) &&
         (sums_frames(call) || call.function == AggregateFunction::FirstValue ||
          call.function == AggregateFunction::LastValue);
}

RowSet run_window(const Plan& plan, const RowSet& input, Workspace& workspace) {
  const auto& node = std::get<Window>(plan.node);
  const Groups partitions(input.keys(node.partition), input.rows());
  const Rows& of_rows = partitions.of_rows();
  RowSet result = input;
  std::optional<Sorted> sorted;
  const Ordering* sorted_by = nullptr;
  RowSet sorted_input;
  Rows positions(input.rows());
  auto column = plan.columns.end() - std::ssize(node.calls);
  for (const WindowCall& call : node.calls) {
    const ColumnId id = (column++)->id;
    if (spans_partition(call) && can_aggregate(call.call)) {
      result.set(id, share(gather(aggregated(call.call, input, of_rows, partitions.count(), workspace), of_rows)));
      continue;
    }
    if (sorted_by == nullptr || *sorted_by != call.order) {
      sorted_by = &call.order;
      sorted_input = input.pick(sorted.emplace(call.order, input, partitions.members(), workspace.arena).rows);
      for (std::uint32_t position = 0; position < positions.size(); ++position)
        positions[sorted->rows[position]] = position;
    }
    result.set(id, share(gather(in_order(call, sorted.value(), sorted_input, workspace), positions)));
  }
  return result;
}

}  // namespace firn::runtime
