// Binds the joins in a FROM clause.

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/functions/operators.h"
#include "plan/traverse.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;
using JoinSyntax = sql::Join::Kind;

bool is_plain_true(const sql::ExprPtr& condition) {
  if (!condition) return true;
  const auto* literal = condition->literal(sql::Literal::Kind::Boolean);
  return literal != nullptr && literal->value == "TRUE";
}

Function mirror_of(Function inequality) {
  switch (inequality) {
    case Function::Less:
      return Function::Greater;
    case Function::LessEqual:
      return Function::GreaterEqual;
    case Function::Greater:
      return Function::Less;
    default:
      return Function::LessEqual;
  }
}

class JoinBinder {
 public:
  JoinBinder(Binder& binder, const sql::Join& join, Location location, const Scope* outer)
      : binder_(binder),
        join_(join),
        location_(location),
        outer_(outer),
        left_(bind_table(binder, *join.left, outer)) {}

  Source bind() {
    const Scope lateral = scope_of(left_.columns, "FROM");
    const bool by_name = join_.natural || !join_.using_columns.empty();
    if (!by_name && !join_.right->sample &&
        (join_.kind == JoinSyntax::Inner || (join_.kind == JoinSyntax::Left && is_plain_true(join_.on)))) {
      if (std::optional<Source> rows = expanded(lateral)) return beside_left(*std::move(rows));
    }
    bind_right(lateral);
    columns_ = side_by_side(left_.columns, right_.columns, join_.right->location);
    const ExprRef on = by_name ? match_names() : bind_condition(binder_, join_.on, scope_of(columns_, "ON"));
    return {plan::extend(build(on), merged_), std::move(columns_)};
  }

 private:
  [[nodiscard]] Scope scope_of(const NamedColumns& columns, std::string_view clause) const {
    return {.columns = &columns, .outer = outer_, .clause = clause, .unbound_items = binder_.place().select_items};
  }

  /// FLATTEN, and a table function in Python or JavaScript, is an operator over the left side, and needs no join.
  std::optional<Source> expanded(const Scope& lateral) {
    const auto* function = std::get_if<sql::TableFunction>(&join_.right->node);
    if (function == nullptr) return std::nullopt;
    const sql::Call& call = function->call;
    const bool is_left = join_.kind == JoinSyntax::Left;
    if (!is_flatten(*join_.right)) return bind_foreign_table(binder_, call, left_.plan, lateral, is_left);
    // Snowflake drops a row that has no pieces even from a LEFT JOIN, which it takes only without ON.
    const bool drops_rows = !join_.on && call.name.last().ends_with("SPLIT_TO_TABLE");
    return bind_flatten(binder_, call, left_.plan, lateral, is_left && !drops_rows);
  }

  Source beside_left(Source rows) {
    apply_aliases(rows.columns, *join_.right);
    rows.columns = side_by_side(left_.columns, rows.columns, join_.right->location);
    rows.plan = plan::filter(rows.plan, bind_condition(binder_, join_.on, scope_of(rows.columns, "ON")));
    return rows;
  }

  [[nodiscard]] bool reads_left(const plan::PlanRef& rows) const {
    const plan::ColumnSet read = plan::outer_columns(rows);
    return std::ranges::any_of(left_.plan->columns,
                               [&](const plan::Column& column) { return read.contains(column.id); });
  }

  void bind_right(const Scope& lateral) {
    const auto* derived = std::get_if<sql::DerivedTable>(&join_.right->node);
    const bool sees_left =
        derived != nullptr ? derived->lateral : std::holds_alternative<sql::TableFunction>(join_.right->node);
    right_ = bind_table(binder_, *join_.right, sees_left ? &lateral : outer_);
    if (!sees_left || (derived == nullptr && !reads_left(right_.plan))) return;
    binder_.note(Construct::Kind::Lateral, "LATERAL", join_.right->location);
    if (join_.kind != JoinSyntax::Inner && join_.kind != JoinSyntax::Left) {
      throw compilation_error(errc::kMisplaced, "LATERAL can only follow an inner or left join.",
                              join_.right->location);
    }
  }

  [[nodiscard]] sql::Identifiers common_names() const {
    if (!join_.natural) return join_.using_columns;
    const auto right = columns_of(right_.columns, {});
    sql::Identifiers names;
    for (const NamedColumn* column : columns_of(left_.columns, {})) {
      if (std::ranges::find(right, column->name, &NamedColumn::name) != right.end()) {
        names.push_back({column->name, location_});
      }
    }
    return names;
  }

  /// Binds USING or NATURAL. Each pair of columns becomes one, and those come first.
  ExprRef match_names() {
    plan::Exprs equalities;
    NamedColumns merged;
    for (const sql::Identifier& name : common_names()) {
      const plan::Column left = column_named(left_.columns, name).column;
      const plan::Column right = column_named(right_.columns, name).column;
      const plan::Exprs pair{binder_.use(plan::ref(left), name.location), binder_.use(plan::ref(right), name.location)};
      const ScalarContext context = binder_.at(name.location);
      equalities.push_back(bind_comparison(Function::Equal, pair[0], pair[1], context));
      merged.push_back({name.name, join_.kind == JoinSyntax::Right ? right : left});
      if (join_.kind == JoinSyntax::Full) {
        const plan::Exprs unified = unify(pair, context);
        merged_.push_back(plan::assign(plan::coalesce(unified[0], unified[1])));
        merged.back().column = merged_.back().column;
      }
      for (NamedColumn& column : columns_) column.needs_table = column.needs_table || column.name == name.name;
    }
    columns_.insert(columns_.begin(), merged.begin(), merged.end());
    return plan::all_of(equalities);
  }

  /// Returns whether one expression reads only the left side, and the other only the right.
  [[nodiscard]] bool spans(const ExprRef& on_left, const ExprRef& on_right) const {
    const plan::ColumnSet left = plan::ids_of(left_.plan->columns);
    const plan::ColumnSet right = plan::ids_of(right_.plan->columns);
    return plan::reads_any(on_left, left) && !plan::reads_any(on_left, right) && plan::reads_any(on_right, right) &&
           !plan::reads_any(on_right, left);
  }

  [[nodiscard]] bool is_equi_join(const ExprRef& on) const {
    return std::ranges::all_of(plan::conjuncts(on), [&](const ExprRef& part) {
      const plan::Call* test = part->call_of(Function::Equal);
      if (test == nullptr) test = part->call_of(Function::Same);
      return test != nullptr && (spans(test->args[0], test->args[1]) || spans(test->args[1], test->args[0]));
    });
  }

  /// Returns the inequality of an ASOF JOIN, with the left side's expression first.
  ExprRef match_condition() {
    ExprRef match = bind_condition(binder_, join_.match_condition, scope_of(columns_, "MATCH_CONDITION"));
    for (const Function function : {Function::Less, Function::LessEqual, Function::Greater, Function::GreaterEqual}) {
      const plan::Call* test = match->call_of(function);
      if (test == nullptr) continue;
      if (spans(test->args[0], test->args[1])) return match;
      if (spans(test->args[1], test->args[0])) return plan::compare(mirror_of(function), test->args[1], test->args[0]);
    }
    throw compilation_error(errc::kMisplaced, "MATCH_CONDITION must compare the two sides with >=, <=, > or <.",
                            join_.match_condition->location);
  }

  plan::PlanRef build(const ExprRef& on) {
    if (join_.kind == JoinSyntax::Inner) return plan::join(plan::JoinKind::Inner, left_.plan, right_.plan, on);
    if (join_.kind == JoinSyntax::AsOf) {
      if (!is_equi_join(on)) {
        throw compilation_error(errc::kMisplaced, "The ON of an ASOF JOIN can only have equalities between its sides.",
                                location_);
      }
      binder_.note(Construct::Kind::AsOfJoin, "ASOF JOIN", location_);
      return plan::join(plan::JoinKind::AsOf, left_.plan, right_.plan, plan::all_of({on, match_condition()}));
    }
    if (!is_equi_join(on) || plan::is_constant(on, true)) {
      binder_.note(Construct::Kind::OuterJoinWithoutEquality, "outer join", location_);
    }
    if (join_.kind == JoinSyntax::Right) return plan::join(plan::JoinKind::Left, right_.plan, left_.plan, on);
    return plan::join(join_.kind == JoinSyntax::Left ? plan::JoinKind::Left : plan::JoinKind::Full, left_.plan,
                      right_.plan, on);
  }

  Binder& binder_;
  const sql::Join& join_;
  Location location_;
  const Scope* outer_;
  Source left_, right_;
  NamedColumns columns_;
  plan::Assignments merged_;
};

}  // namespace

Source bind_join(Binder& binder, const sql::Join& join, Location location, const Scope* outer) {
  return JoinBinder(binder, join, location, outer).bind();
}

NamedColumns side_by_side(NamedColumns left, const NamedColumns& right, Location location) {
  check_columns(left.size() + right.size(), location);
  std::set<std::vector<std::string>> tables;
  for (const NamedColumn& column : right) {
    if (!column.table.empty()) tables.insert(column.table);
  }
  for (const NamedColumn& column : left) {
    if (!tables.contains(column.table)) continue;
    throw compilation_error(errc::kDuplicateAlias, fmt::format("duplicate alias '{}'", column.table.back()), location);
  }
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

}  // namespace firn::bind
