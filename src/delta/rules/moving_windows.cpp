// LAG, LEAD and moving frames. A row's value can differ only if its frame has, or had, a changed row. Such a frame lies
// within one frame's width of that row, so the calls are run on just those neighbourhoods.
#include "base/strings.h"
#include "delta/rules/window_calls.h"
#include "types/calendar.h"
#include "types/decimal.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns a value at least as far from `value` as a RANGE frame's offset reaches.
ExprRef shifted(const ExprRef& value, const ExprRef& offset, bool upwards) {
  if (!offset) return value;
  if (value->type.kind == TypeKind::Number) {
    const Type type = Type::number(kMaxPrecision, std::max(value->type.scale, offset->type.scale));
    return call(upwards ? Function::Add : Function::Subtract, {value, offset}, type);
  }
  // The offset is a text such as `2 months 1000 microseconds`.
  constexpr Int128 kLongestMonth = Int128{31} * kMicrosPerDay;
  const std::vector<std::string_view> words =
      split_text(std::get<std::string>(std::get<Literal>(offset->node).value), " ");
  Int128 micros = 0;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    const Int128 count = parse_digits(words[i], 0).value_or(0);
    micros += words[i + 1] == "months" ? count * kLongestMonth
                                       : count / (words[i + 1] == "microseconds" ? 1 : kNanosPerMicro);
  }
  const bool is_date = value->type.kind == TypeKind::Date;
  const Int128 steps = (is_date ? micros / kMicrosPerDay : micros) + 1;
  const ExprRef unit = integer(static_cast<int>(is_date ? DatePart::Day : DatePart::Microsecond));
  return call(Function::AddTime, {unit, literal(upwards ? steps : -steps, Type::number()), value}, value->type);
}

std::vector<Stretch> neighbourhood(const Reach& reach) {
  const Frame& frame = reach.frame;
  const Exprs place = refs(columns_of(reach.order));
  if (frame.rows) {
    // A deleted row among these has neighbours of its own, so there are always enough that stay.
    const ExprRef width = integer(whole_number(frame.start.offset).value() + whole_number(frame.end.offset).value());
    return {{.backward = true, .from = place, .skips_from = true, .count = width},
            {.from = place, .skips_from = true, .count = width}};
  }
  const auto edge = [&](bool upwards) {
    return shifted(shifted(place[0], frame.start.offset, upwards), frame.end.offset, upwards);
  };
  const bool descending = reach.order.front().descending;
  return {{.from = {edge(descending)}, .to = {edge(!descending)}}};
}

}  // namespace

RevisedCalls revise_moving(const CallGroup& group, const WindowChange& change) {
  const Reach& reach = group.reach;
  const SeekRequest request = SeekRequest::in(reach.order, neighbourhood(reach));
  const PlanRef near = spool(look_up(change.stored, Lookup::by_columns(change.moved, change.partition, request)));
  // The sign is NULL in the rows that have not changed.
  const PlanRef kept = pad(without(near, change.moved, change.identity), {change.sign});
  const PlanRef marked =
      window(stack({kept, change.moved}, merge(change.columns, {change.sign})), change.partition,
             {{{AggregateFunction::Count, {ref(change.sign)}, Type::counter()}, reach.order, reach.frame}});
  const PlanRef values =
      window(filter(marked, coalesce(ref(change.sign), boolean(true))), change.partition, group.calls);
  return {near, filter(values, compare(Function::Greater, ref(marked->columns.back()), integer(0))),
          refs(last_columns(values, group.calls.size()))};
}

}  // namespace firn::delta
