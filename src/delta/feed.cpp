#include "delta/feed.h"

#include <algorithm>

#include "delta/relational.h"
#include "delta/rules/delta.h"
#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

namespace {

RefreshStage only_stage(const PlanRef& query) {
  std::vector<FieldId> fields;
  while (fields.size() < query->columns.size()) fields.push_back(static_cast<FieldId>(fields.size() + 1));
  Stages stages = cut_into_stages(query, fields);
  if (stages.size() > 1 || stages.front().strategy != Strategy::ApplyChange) {
    throw NoRule("It has an aggregate, DISTINCT, a window function or LIMIT. A dynamic table can have those.");
  }
  return std::move(stages.front());
}

ExprRef row_name(const Columns& identity) {
  constexpr int kDigestBytes = 20;
  ExprRef name = text("");
  for (const Column& column : identity) {
    const ExprRef part = coalesce(call(Function::Cast, {ref(column)}, Type::varchar()), text(""));
    name = call(Function::Concat, {name, text(":"), part}, Type::varchar());
  }
  const Type digits = Type::varchar(2 * kDigestBytes);
  const ExprRef digest = call(Function::Digest, {name, text("SHA1")}, Type::binary(kDigestBytes));
  return call(Function::Lower, {call(Function::Encode, {digest, text("HEX")}, digits)}, digits);
}

/// Returns the first version of each row that was inserted in the span.
PlanRef first_versions(const Plan& plan, const InputSpan& span, const std::vector<TableState>& states) {
  if (!span.has_inserts) return empty(plan.columns);
  Scan scan = std::get<Scan>(plan.node);
  const Column row_id = plan.columns[std::ranges::find(scan.fields, kRowIdField) - scan.fields.begin()];
  const Column stamp = Column::fresh(Type::counter());
  const Columns columns = merge(plan.columns, {stamp});
  scan.fields.push_back(kStampField);
  scan.with_removed = true;
  std::vector<PlanRef> parts;
  for (const TableState& state : states) {
    scan.state = state;
    scan.except = state.storage == span.before.storage ? std::optional(span.before.snapshot) : std::nullopt;
    parts.push_back(make(scan, columns));
  }
  PlanRef written = stack(parts, columns);
  if (span.has_updates) {
    Scan old{scan.table, {kRowIdField}, span.before};
    if (span.before.storage == span.after.storage) old.except = span.after.snapshot;
    written = without(written, make(std::move(old), {row_id}), {row_id}, Nulls::Absent);
    written = number_rows(written, {row_id}, {{stamp}});
    written = filter(written, compare(Function::Equal, ref(written->columns.back()), integer(1)));
  }
  return keep(written, plan.columns);
}

PlanRef appended(const PlanRef& plan, const Interval& interval, const Feed::StorageStates& states) {
  if (const auto* scan = plan->as<Scan>()) return first_versions(*plan, interval.span_of(*scan), states(*scan));
  if (inputs(*plan).empty()) return empty(plan->columns);
  const auto of_input = [&](const PlanRef& input) { return appended(input, interval, states); };
  const auto* node = plan->as<Join>();
  if (node == nullptr) return map_inputs(plan, of_input);
  if (node->kind != JoinKind::Inner) throw NoRule("Only inner and cross joins have rows that are merely appended.");
  const Interval until_start{[&](const Scan& scan) { return InputSpan{.after = interval.span_of(scan).before}; }};
  return stack({join_like(*plan, of_input(node->left), at_end(node->right, interval), node->on),
                join_like(*plan, at_end(node->left, until_start), of_input(node->right), node->on)},
               plan->columns);
}

}  // namespace

Feed::Feed(const PlanRef& query) : columns_(query->columns), stage_(only_stage(query)) {}

PlanRef Feed::output(const PlanRef& rows, const ExprRef& inserted, const ExprRef& is_update) const {
  Assignments columns;
  for (std::size_t i = 0; i < columns_.size(); ++i) columns.push_back({columns_[i], ref(stage_.stored[i])});
  for (const ExprRef& expr : {inserted, is_update, row_name(stage_.identity)}) columns.push_back(assign(expr));
  return project(rows, columns);
}

PlanRef Feed::net_changes(const Interval& interval) const {
  const Delta delta = differentiate(stage_, interval);
  const auto half = [&](bool inserted) { return signed_as(stage_.finish(delta.half(inserted)), delta.sign, inserted); };
  const PlanRef paired =
      window(net_change(half(false), half(true), stage_.stored), stage_.identity, {{count_rows(), {}, Frame{}}});
  return output(paired, ref(delta.sign), compare(Function::Greater, ref(paired->columns.back()), integer(1)));
}

PlanRef Feed::changes_since(const Feed& earlier, const Interval& interval) const {
  const Interval until_start{[&](const Scan& scan) { return InputSpan{.after = interval.span_of(scan).before}; }};
  const PlanRef after = all_rows(interval);
  const Column name = after->columns.back();
  const Column sign = Column::fresh(Type::boolean());
  const Columns compared = merge(columns_, {name});
  const auto half = [&](const PlanRef& rows, bool inserted) {
    return signed_as(rename(keep(rows, merge(columns_, {rows->columns.back()})), compared), sign, inserted);
  };
  const PlanRef paired = window(net_change(half(earlier.all_rows(until_start), false), half(after, true), compared),
                                {name}, {{count_rows(), {}, Frame{}}});
  const Assignment is_update = assign(compare(Function::Greater, ref(paired->columns.back()), integer(1)));
  return keep(extend(paired, {is_update}), merge(columns_, {sign, is_update.column, name}));
}

PlanRef Feed::all_rows(const Interval& interval) const {
  return output(at_end(stage_.build(), interval), boolean(true), boolean(false));
}

PlanRef Feed::appended_rows(const Interval& interval, const StorageStates& states) const {
  return output(stage_.finish(appended(stage_.input, interval, states)), boolean(true), boolean(false));
}

}  // namespace firn::delta
