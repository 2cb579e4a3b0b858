#include "bind/common_tables.h"

#include <fmt/core.h>

#include "base/error.h"
#include "plan/traverse.h"

namespace firn::bind {
namespace {

Source under_ids_of(const plan::PlanRef& plan, NamedColumns columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i].column = plan->columns[i];
  return {plan, std::move(columns)};
}

Source named(Source rows, const sql::CommonTable& syntax) {
  if (!syntax.columns.empty() && syntax.columns.size() != rows.columns.size()) {
    throw compilation_error(errc::kBadColumnList,
                            fmt::format("Invalid column definition list: '{}' names {} columns, and its query has {}.",
                                        syntax.name.name, syntax.columns.size(), rows.columns.size()),
                            syntax.name.location);
  }
  apply_column_names(rows.columns, syntax.columns);
  return rows;
}

/// Widens an anchor's type, since later rounds of the recursion may outgrow its values.
Type widened(Type type) {
  if (type.kind == TypeKind::Number) type.precision = kMaxPrecision;
  if (type.kind == TypeKind::Varchar) type.length = std::max(type.length, kDefaultVarcharLength);
  return type;
}

bool hides_another(Binder& binder, const CommonTable& table) {
  const sql::Name name{{table.syntax->name.name}};
  const Names& names = binder.place().names;
  return find_common_table(table.previous, name) != nullptr ||
         (!names.path().schema.empty() && names.find_relation(names.as_queried(name)) != nullptr);
}

/// Returns whether the CTE may be recursive. The word RECURSIVE is optional, unless the name could also mean something
/// else.
bool may_recur(Binder& binder, const CommonTable& table) {
  const sql::Query& query = *table.syntax->query;
  const auto* operation = std::get_if<sql::SetOperation>(&query.body);
  return operation != nullptr && operation->kind == sql::SetOperation::Kind::UnionAll && !operation->by_name &&
         query.with.empty() && (table.declared_recursive || !hides_another(binder, table));
}

/// Binds a UNION ALL whose branches after the first may read the table itself.
class RecursionBinder {
 public:
  RecursionBinder(Binder& binder, const CommonTable& table)
      : binder_(binder), table_(table), operation_(std::get<sql::SetOperation>(table.syntax->query->body)) {}

  Source bind() {
    anchors_.push_back(named(bind_query(binder_, *operation_.inputs.front(), table_.outer), *table_.syntax));
    recurrence_.id = raw(plan::Column::fresh({}).id);
    recurrence_.columns = anchors_.front().columns;
    for (NamedColumn& column : recurrence_.columns) column.column = plan::Column::fresh(widened(column.column.type));
    bind_branches();
    if (steps_.empty()) return combine_sets(binder_, operation_, anchors_);
    if (adopt_wider_types()) bind_branches();

    binder_.note(Construct::Kind::RecursiveCte, table_.syntax->name.name, table_.syntax->name.location);
    const plan::Recursive node{recurrence_.id, united(anchors_), united(steps_)};
    return {plan::make(node, plan_columns(recurrence_.columns)), recurrence_.columns};
  }

 private:
  void bind_branches() {
    anchors_.resize(1);
    steps_.clear();
    const CommonTable self{.syntax = table_.syntax, .previous = table_.previous, .recurrence = &recurrence_};
    const Scoped visible(binder_.place().common_tables, &self);
    const Scoped open(binder_.place().open_recursions, binder_.place().open_recursions + 1);
    for (std::size_t i = 1; i < operation_.inputs.size(); ++i) {
      recurrence_.is_read = false;
      Source branch = bind_query(binder_, *operation_.inputs[i], table_.outer);
      (recurrence_.is_read ? steps_ : anchors_).push_back(std::move(branch));
    }
  }

  /// Takes the types that all the branches fit in, and returns whether any has changed.
  bool adopt_wider_types() {
    std::vector<Source> branches = anchors_;
    branches.insert(branches.end(), steps_.begin(), steps_.end());
    const Source all = combine_sets(binder_, operation_, std::move(branches));
    bool changed = false;
    for (std::size_t c = 0; c < all.columns.size(); ++c) {
      const Type type = widened(all.columns[c].column.type);
      changed = std::exchange(recurrence_.columns[c].column.type, type) != type || changed;
    }
    return changed;
  }

  plan::PlanRef united(const std::vector<Source>& branches) {
    const plan::Columns columns = plan::fresh_like(plan_columns(recurrence_.columns));
    std::vector<plan::PlanRef> plans;
    plans.reserve(branches.size());
    for (const Source& branch : branches) {
      plans.push_back(convert_rows(binder_, branch, columns, operation_.keyword.location));
    }
    return plan::union_all(std::move(plans), columns);
  }

  Binder& binder_;
  const CommonTable& table_;
  const sql::SetOperation& operation_;
  CommonTable::Recurrence recurrence_;
  std::vector<Source> anchors_, steps_;
};

Source bind_definition_of(Binder& binder, const CommonTable& table) {
  const CommonTable unfinished{.syntax = table.syntax, .previous = table.previous, .is_unfinished = true};
  const bool report_recursion = table.declared_recursive && !hides_another(binder, table);
  const Scoped earlier_only(binder.place().common_tables, report_recursion ? &unfinished : table.previous);
  const sql::Query& query = *table.syntax->query;
  if (!may_recur(binder, table)) return named(bind_query(binder, query, table.outer), *table.syntax);
  return bind_order_and_limit(binder, RecursionBinder(binder, table).bind(), query, table.outer);
}

/// Returns whether the plan means the same wherever it is read.
bool stands_alone(Binder& binder, const CommonTable& table, const plan::PlanRef& plan) {
  if (table.outer != nullptr && !plan::outer_columns(plan).empty()) return false;
  bool recurs = false;
  if (binder.place().open_recursions > 0) {
    plan::for_each_node(plan,
                        [&](const plan::PlanRef& node) { recurs = recurs || node->as<plan::Recurrence>() != nullptr; });
  }
  return !recurs;
}

}  // namespace

const CommonTable* find_common_table(const CommonTable* last, const sql::Name& name) {
  if (name.parts.size() != 1) return nullptr;
  while (last != nullptr && last->syntax->name.name != name.last()) last = last->previous;
  return last;
}

Source read_common_table(Binder& binder, const CommonTable& table) {
  if (table.is_unfinished) {
    throw compilation_error(
        errc::kMisplaced,
        fmt::format("'{}' can read itself only after the UNION ALL that follows its anchor.", table.syntax->name.name),
        table.syntax->name.location);
  }
  if (CommonTable::Recurrence* recurrence = table.recurrence) {
    recurrence->is_read = true;
    const plan::Columns columns = plan::fresh_like(plan_columns(recurrence->columns));
    return under_ids_of(plan::make(plan::Recurrence{recurrence->id}, columns), recurrence->columns);
  }
  Source& definition = table.shared.at(binder.place().behind_boundary ? 1 : 0);
  if (!definition.plan) {
    Source rows = bind_definition_of(binder, table);
    if (!stands_alone(binder, table, rows.plan)) return rows;
    definition = std::move(rows);
  }
  return under_ids_of(plan::shared(definition.plan), definition.columns);
}

}  // namespace firn::bind
