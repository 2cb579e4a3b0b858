#include "delta/rules/window_calls.h"

#include <algorithm>

#include "plan/statistics.h"

namespace firn::delta {

using namespace plan;

namespace {

using Edge = Frame::Edge;

Reach running(const WindowCall& call, Carry carry, bool backward) {
  return {carry, backward ? reversed(call.order) : call.order};
}

/// The offsets count from the current row, and are negative for earlier ones.
Reach within_rows(const WindowCall& call, std::int64_t first, std::int64_t last) {
  return {.order = call.order,
          .frame = {true,
                    {Edge::Preceding, integer(std::max<std::int64_t>(0, -first))},
                    {Edge::Following, integer(std::max<std::int64_t>(0, last))}}};
}

/// Returns nothing for an unbounded edge.
std::optional<std::int64_t> offset_of(const Frame::Bound& bound) {
  if (bound.edge == Edge::CurrentRow) return 0;
  const std::optional<std::int64_t> count = bound.offset ? whole_number(bound.offset) : std::nullopt;
  return count && bound.edge == Edge::Preceding ? std::optional(-*count) : count;
}

std::optional<Reach> of_neighbour(const WindowCall& call) {
  const std::optional<std::int64_t> given = call.call.args.size() > 1 ? whole_number(call.call.args[1]) : std::nullopt;
  if (!given) return std::nullopt;
  const std::int64_t offset = call.call.function == AggregateFunction::Lag ? -*given : *given;
  if (!call.ignore_nulls) return within_rows(call, offset, offset);
  if (*given != 1 || call.call.args.size() > 2) return std::nullopt;
  return running(call, Carry::LastKnown, offset > 0);
}

std::optional<Carry> carry_of(const WindowCall& window, bool backward) {
  const AggregateCall& call = window.call;
  if (call.distinct || !call.order.empty()) return std::nullopt;
  if (is_moments(call)) return Carry::AddMoments;
  switch (call.function) {
    case AggregateFunction::Count:
    case AggregateFunction::Sum:
      return call.type.kind == TypeKind::Number ? std::optional(Carry::Add) : std::nullopt;
    case AggregateFunction::Min:
    case AggregateFunction::Max:
      if (call.type.is_semi_structured()) return std::nullopt;
      return call.function == AggregateFunction::Min ? Carry::Least : Carry::Greatest;
    case AggregateFunction::FirstValue:
    case AggregateFunction::LastValue: {
      const bool takes_nearest = (call.function == AggregateFunction::LastValue) != backward;
      return takes_nearest && window.ignore_nulls ? std::optional(Carry::LastKnown) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

std::optional<Reach> within_range(const WindowCall& call, Frame frame) {
  const TypeKind kind = call.order.front().column.type.kind;
  const bool has_exact_steps = kind == TypeKind::Number || kind == TypeKind::Date || kind == TypeKind::TimestampNtz ||
                               kind == TypeKind::TimestampLtz;
  if (call.order.size() > 1 || !has_exact_steps) return std::nullopt;
  if (frame.start.edge == Edge::Following) frame.start = {Edge::CurrentRow};
  if (frame.end.edge == Edge::Preceding) frame.end = {Edge::CurrentRow};
  return Reach{.order = call.order, .frame = frame};
}

std::optional<Reach> of_frame(const WindowCall& call, const Frame& frame) {
  const bool from_start = frame.start.edge == Edge::UnboundedPreceding;
  const bool to_end = frame.end.edge == Edge::UnboundedFollowing;
  if (!from_start && !to_end) {
    if (!frame.rows) return within_range(call, frame);
    return within_rows(call, offset_of(frame.start).value(), offset_of(frame.end).value());
  }
  const bool is_last = call.call.function == AggregateFunction::LastValue;
  const Frame::Bound& open_end = is_last ? frame.start : frame.end;
  if ((is_last ? to_end : call.call.function == AggregateFunction::FirstValue && from_start) && !call.ignore_nulls &&
      call.call.order.empty() && !open_end.offset) {
    return running(call, Carry::First, is_last);
  }
  if (from_start && to_end) return std::nullopt;
  // The frame must end with the current row, or just before it.
  const Frame::Bound& near = to_end ? frame.start : frame.end;
  const bool adjoins = near.edge == Edge::CurrentRow || (frame.rows && offset_of(near) == (to_end ? 1 : -1));
  const std::optional<Carry> carry = adjoins ? carry_of(call, to_end) : std::nullopt;
  return carry ? std::optional(running(call, *carry, to_end)) : std::nullopt;
}

}  // namespace

std::optional<Reach> reach_of(const WindowCall& call) {
  if (call.order.empty()) return std::nullopt;
  switch (call.call.function) {
    case AggregateFunction::RowNumber:
    case AggregateFunction::Rank:
    case AggregateFunction::DenseRank:
      return running(call, Carry::Add, false);
    case AggregateFunction::Lag:
    case AggregateFunction::Lead:
      return of_neighbour(call);
    default:
      return call.frame ? of_frame(call, *call.frame) : std::nullopt;
  }
}

}  // namespace firn::delta
