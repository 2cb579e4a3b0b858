#include "delta/previous_versions.h"

#include <algorithm>

#include "delta/relational.h"
#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Follows a row id down to its scan, and has every node on the way pass on that scan's stamp and fields.
class Carrier {
 public:
  Carrier(const std::vector<FieldId>& fields, const Columns& typed) : fields_(fields), typed_(typed) {}

  /// Returns the stamp, and then the fields.
  [[nodiscard]] const Columns& carried() const { return carried_; }

  /// Returns null if the column is not a scan's row id, passed on unchanged.
  PlanRef through(const PlanRef& plan, const Column& row_id) {
    if (plan->as<Scan>() != nullptr) return widened_scan(*plan, row_id);
    if (const auto* node = plan->as<Project>()) {
      const ExprRef& source = node->exprs[std::ranges::find(plan->columns, row_id) - plan->columns.begin()];
      const PlanRef input = source->as<ColumnRef>() != nullptr ? through(node->input, column_of(source)) : nullptr;
      if (!input) return nullptr;
      Assignments assignments = assignments_of(*plan);
      for (const Column& column : carried_) {
        if (std::ranges::count(plan->columns, column) == 0) assignments.push_back({column, ref(column)});
      }
      return project(input, assignments);
    }
    if (const auto* node = plan->as<Aggregate>()) {
      const PlanRef input = node->calls.empty() ? through(node->input, row_id) : nullptr;
      return input ? distinct(input, merge(node->keys, carried_)) : nullptr;
    }
    if (plan->as<Filter>() == nullptr && plan->as<Join>() == nullptr && plan->as<Window>() == nullptr) return nullptr;
    bool is_carried = false;
    const PlanRef result = map_inputs(plan, [&](const PlanRef& input) {
      const PlanRef wider = std::ranges::count(input->columns, row_id) > 0 ? through(input, row_id) : nullptr;
      is_carried = is_carried || wider;
      return wider ? wider : input;
    });
    return is_carried ? result : nullptr;
  }

 private:
  PlanRef widened_scan(const Plan& plan, const Column& row_id) {
    Scan scan = std::get<Scan>(plan.node);
    Columns columns = plan.columns;
    if (scan.fields[std::ranges::find(columns, row_id) - columns.begin()] != kRowIdField) return nullptr;
    const auto carry = [&](FieldId field, const Type& type) {
      const auto position = std::ranges::find(scan.fields, field) - scan.fields.begin();
      if (position == std::ssize(columns)) {
        scan.fields.push_back(field);
        columns.push_back(Column::fresh(type));
      }
      carried_.push_back(columns[position]);
    };
    carry(kStampField, Type::counter());
    for (std::size_t i = 0; i < fields_.size(); ++i) carry(fields_[i], typed_[i].type);
    return make(std::move(scan), std::move(columns));
  }

  const std::vector<FieldId>& fields_;
  const Columns& typed_;
  Columns carried_;
};

}  // namespace

Changes with_previous_versions(const PlanRef& rows, const std::vector<FieldId>& fields) {
  Changes changes = Changes::by_position(rows);
  changes.fields.resize(fields.size());
  Carrier carrier(fields, changes.fields);
  const PlanRef wider = carrier.through(rows, changes.row_id);
  if (!wider) return changes;
  Changes::Previous& previous = changes.previous.emplace(Changes::Previous{carrier.carried().front()});
  // A field that the statement leaves alone needs no second column.
  const auto* top = rows->as<Project>();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Column& old = carrier.carried()[i + 1];
    previous.fields.push_back(top != nullptr && equal(top->exprs[i + 2], ref(old)) ? changes.fields[i] : old);
  }
  changes.rows = keep(wider, merge(merge(rows->columns, {previous.stamp}), previous.fields));
  return changes;
}

}  // namespace firn::delta
