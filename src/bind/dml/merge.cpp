// Binds MERGE as the source joined to the target, a number for the clause that each row takes, and a CASE for each
// field.

#include <span>

#include "base/error.h"
#include "bind/coercion.h"
#include "bind/dml/dml_target.h"
#include "bind/functions/operators.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;
using Action = sql::MergeClause::Action;

/// Builds a CASE from alternating conditions and results, with `otherwise` last.
ExprRef first_of(plan::Exprs branches, const ExprRef& otherwise) {
  if (branches.empty()) return otherwise;
  branches.push_back(otherwise);
  return plan::call(Function::Case, std::move(branches), otherwise->type);
}

class MergeBinder {
 public:
  MergeBinder(const DmlContext& context, const sql::Merge& merge)
      : merge_(merge),
        target_(context),
        table_(target_.scan(merge.target)),
        source_(bind_table(target_.binder(), *merge.source, nullptr)),
        both_(side_by_side(table_.columns, source_.columns, merge.source->location)),
        row_id_(table_.plan->columns.front()),
        may_read_target_(context.names.access().allows(context.table, "SELECT")) {}

  plan::PlanRef bind(bool pick_one) {
    const ExprRef on = bind_condition(target_.binder(), merge_.on, {&both_, nullptr, "ON"});
    plan::PlanRef rows =
        plan::join(has(Action::Insert) ? plan::JoinKind::Left : plan::JoinKind::Inner, source_.plan, table_.plan, on);
    const ExprRef unmatched = plan::is_null(plan::ref(row_id_));
    rows = plan::extend(rows, {{clause_, plan::if_else(unmatched, choose_clause(true), choose_clause(false))}});
    rows = plan::filter(rows, plan::is_not_null(plan::ref(clause_)));
    if (has(Action::Update) || has(Action::Delete)) rows = once_per_row(rows, pick_one);
    const ExprRef stays = plan::negation(takes(Action::Delete));
    return target_.output(rows, {plan::ref(row_id_), stays}, values(), {}, stays);
  }

 private:
  [[nodiscard]] bool has(Action action) const {
    return std::ranges::find(merge_.clauses, action, &sql::MergeClause::action) != merge_.clauses.end();
  }
  [[nodiscard]] static ExprRef number_of(std::size_t clause) {
    return plan::integer(static_cast<std::int64_t>(clause));
  }
  [[nodiscard]] ExprRef takes(std::size_t clause) const {
    return plan::compare(Function::Equal, plan::ref(clause_), number_of(clause));
  }
  [[nodiscard]] ExprRef takes(Action action) const {
    plan::Exprs tests;
    for (std::size_t i = 0; i < merge_.clauses.size(); ++i) {
      if (merge_.clauses[i].action == action) tests.push_back(takes(i));
    }
    return plan::any_of(tests);
  }
  [[nodiscard]] Scope scope_of(const sql::MergeClause& clause) const {
    return {clause.action == Action::Insert ? &source_.columns : &both_, nullptr, "MERGE"};
  }

  /// Returns the number of the first clause of one kind whose condition holds; NULL if none does.
  ExprRef choose_clause(bool inserts) {
    plan::Exprs branches;
    std::optional<std::size_t> catch_all;
    for (std::size_t i = 0; i < merge_.clauses.size(); ++i) {
      const sql::MergeClause& clause = merge_.clauses[i];
      if ((clause.action == Action::Insert) != inserts) continue;
      if (catch_all) {
        throw compilation_error(errc::kMisplaced, "Unreachable merge case: an earlier one has no condition.",
                                clause.location);
      }
      if (clause.condition) {
        branches.push_back(bind_condition(target_.binder(), clause.condition, scope_of(clause)));
        branches.push_back(number_of(i));
      } else {
        catch_all = i;
      }
    }
    return first_of(std::move(branches), catch_all ? number_of(*catch_all) : plan::null_of(Type::counter()));
  }

  ExprRef duplicate_failure() {
    const std::string message = "Duplicate row detected during DML action";
    if (!may_read_target_) return plan::fail(errc::kDuplicateRow, plan::text(message), Type::boolean());
    const ScalarContext context = target_.binder().at(merge_.on->location);
    plan::Exprs texts;
    for (const NamedColumn& column : std::span(table_.columns).first(target_.fields().size())) {
      const ExprRef value = plan::ref(column.column);
      texts.push_back(string_literal(texts.empty() ? message + "\nRow Values: [" : ", "));
      ExprRef text = explicit_cast(value, Type::varchar(), context);
      if (value->type.kind == TypeKind::Varchar)
        text = bind_concat({plan::text("\""), text, plan::text("\"")}, context);
      texts.push_back(plan::coalesce(text, plan::text("NULL")));
    }
    texts.push_back(string_literal("]"));
    return plan::fail(errc::kDuplicateRow, bind_concat(texts, context), Type::boolean());
  }

  /// Keeps one change for each target row. Several deletes agree; otherwise it fails, or a delete wins.
  plan::PlanRef once_per_row(plan::PlanRef rows, bool pick_one) {
    const plan::Assignment updates =
        plan::assign(plan::if_else(takes(Action::Update), plan::boolean(true), plan::null_of(Type::boolean())));
    rows = number_matches(plan::extend(rows, {updates}), row_id_, {{updates.column, false, true}}, {updates.column});
    const plan::Exprs counts = plan::refs(plan::last_columns(rows, 3));
    ExprRef kept =
        plan::any_of({plan::is_null(plan::ref(row_id_)), plan::compare(Function::Equal, counts[0], plan::integer(1))});
    if (!pick_one && has(Action::Update)) {
      const ExprRef conflict = plan::all_of({plan::compare(Function::Greater, counts[1], plan::integer(1)),
                                             plan::compare(Function::Greater, counts[2], plan::integer(0))});
      kept = plan::if_else(conflict, duplicate_failure(), kept);
    }
    return plan::filter(rows, kept);
  }

  /// Returns what a clause gives each field; null where it leaves the field alone.
  plan::Exprs values_of(const sql::MergeClause& clause) {
    plan::Exprs values(target_.fields().size());
    if (clause.action == Action::Delete) return values;
    if (clause.all_by_name) {
      for (std::size_t field = 0; field < values.size(); ++field) {
        const NamedColumn& column = column_named(source_.columns, {target_.fields()[field].name, clause.location});
        values[field] = target_.convert(field, plan::ref(column.column), clause.location);
      }
      return values;
    }
    const auto indexes = target_.fields_named(clause.columns, clause.values.size(), clause.location);
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      values[indexes[i]] = target_.bind_value(indexes[i], *clause.values[i], scope_of(clause));
    }
    for (std::size_t field = 0; clause.action == Action::Insert && field < values.size(); ++field) {
      if (!values[field]) values[field] = target_.default_of(field);
    }
    return values;
  }

  plan::Exprs values() {
    std::vector<plan::Exprs> branches(target_.fields().size());
    for (std::size_t i = 0; i < merge_.clauses.size(); ++i) {
      const plan::Exprs given = values_of(merge_.clauses[i]);
      for (std::size_t field = 0; field < given.size(); ++field) {
        if (given[field]) branches[field].insert(branches[field].end(), {takes(i), given[field]});
      }
    }
    plan::Exprs values;
    for (std::size_t field = 0; field < branches.size(); ++field) {
      values.push_back(first_of(std::move(branches[field]), target_.stored_value(field)));
    }
    return values;
  }

  const sql::Merge& merge_;
  DmlTarget target_;
  Source table_, source_;
  NamedColumns both_;
  plan::Column row_id_;
  bool may_read_target_;
  plan::Column clause_ = plan::Column::fresh(Type::counter());
};

}  // namespace

plan::PlanRef bind_merge(const DmlContext& context, const sql::Merge& merge, bool pick_one) {
  return MergeBinder(context, merge).bind(pick_one);
}

}  // namespace firn::bind
