// Binds one SELECT: FROM, WHERE, GROUP BY, HAVING, windows, QUALIFY, the select list, DISTINCT, ORDER BY and LIMIT.

#include <fmt/core.h>

#include <limits>

#include "base/error.h"
#include "base/strings.h"
#include "bind/binder.h"
#include "bind/from/instants.h"
#include "bind/groups.h"
#include "bind/windows.h"
#include "plan/traverse.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::PlanRef;

std::optional<std::int64_t> row_count(Binder& binder, const sql::ExprPtr& expr, std::string_view clause) {
  if (!expr) return std::nullopt;
  const auto* text = expr->literal(sql::Literal::Kind::String);
  if (text != nullptr && text->value.empty()) return std::nullopt;
  const Value value = bind_constant(binder, *expr, Type::number(), clause);
  if (is_null(value)) return std::nullopt;
  const Int128 count = std::get<Int128>(value);
  if (count < 0)
    throw compilation_error(errc::kInvalidValue, fmt::format("{} cannot be negative.", clause), expr->location);
  // This is more rows than any table has, and small enough that engines can add two such counts.
  constexpr std::int64_t kMostRows = std::numeric_limits<std::int64_t>::max() / 4;
  return static_cast<std::int64_t>(std::min<Int128>(count, kMostRows));
}

/// Returns the columns that mean the same after GROUP BY as before: not masked by grouping sets, replaced by an alias,
/// nor grouped by instant.
plan::ColumnSet unchanged_by_grouping(const Source& from, const sql::Select& select) {
  plan::ColumnSet columns = plan::ids_of(from.plan->columns);
  if (!select.group_by) return columns;
  if (select.group_by->sets.size() > 1) return {};
  for (const NamedColumn& column : from.columns) {
    const auto is_alias = [&](const sql::SelectItem& item) { return item.alias == column.name; };
    if (may_have_offset(column.column.type) || std::ranges::any_of(select.items, is_alias)) {
      columns.erase(column.column.id);
    }
  }
  return columns;
}

class SelectBinder {
 public:
  SelectBinder(Binder& binder, Source from, const Scope* outer, plan::ColumnSet unchanged)
      : binder_(binder), from_(std::move(from)), outer_(outer), groups_(from_), windows_(std::move(unchanged)) {}

  Source select(const sql::Select& select, const sql::Query& query) {
    for (const sql::SelectItem& item : select.items) add_item(item);
    visible_ = list_.items().size();
    distinct_ = select.distinct;
    if (select.where) {
      where_ = bind_condition(binder_, select.where, row_scope("WHERE"));
      check_row_level(where_, "WHERE", select.where->location);
    }
    if (select.group_by) group_by(*select.group_by);
    if (select.having) having(select.having);
    if (select.qualify) {
      qualify_ = {bind_condition(binder_, select.qualify, group_scope("QUALIFY")), select.qualify->location};
    }
    order_by(query.order_by, group_scope("ORDER BY"));
    // One row needs no order, so its keys need not be aggregates.
    if (!select.group_by && groups_.is_used())
      std::erase_if(order_, [](const OrderKey& key) { return key.expr != nullptr; });
    return build(query);
  }

  Source reorder(const sql::Query& query) {
    for (const NamedColumn& column : from_.columns) {
      list_.add({column.name, plan::ref(column.column), query.location, column.unnamed});
    }
    visible_ = list_.items().size();
    order_by(query.order_by, row_scope("the ORDER BY of a set operation"));
    return build(query);
  }

 private:
  struct Condition {
    ExprRef expr = plan::boolean(true);
    Location location;
  };
  /// A sort key, which is a select item or else an expression.
  struct OrderKey {
    const sql::OrderItem* item;
    std::size_t index;
    ExprRef expr;
  };

  Scope row_scope(std::string_view clause) { return {&from_.columns, outer_, clause, &list_}; }
  Scope group_scope(std::string_view clause, AliasUse alias_use = AliasUse::AfterGroups) {
    return {&from_.columns, outer_, clause, &list_, alias_use, &groups_, &windows_};
  }

  void add_item(const sql::SelectItem& item) {
    const Scope scope = group_scope("the select list", AliasUse::Computed);
    const sql::Expr& expr = *item.expr;
    if (const auto* star = expr.as<sql::Star>()) {
      for (SelectList::Item& column : expand_star(binder_, *star, expr.location, scope)) list_.add(std::move(column));
      return;
    }
    SelectList::Item bound{.expr = bind_expression(binder_, expr, scope), .location = expr.location};
    if (item.alias) {
      bound.name = *item.alias;
      aliases_.emplace_back(list_.items().size(), bound.name);
    } else if (const auto* column = expr.as<sql::ColumnName>()) {
      bound.name = column->name.last();
    } else {
      bound.name = ascii_upper(expr.text);
      bound.unnamed = expr.as<sql::ColumnPosition>() == nullptr;
    }
    list_.add(std::move(bound));
  }

  /// Aliases and positions can bring an aggregate or window function into a clause that is evaluated before them.
  void check_row_level(const ExprRef& expr, std::string_view clause, Location location) const {
    if (groups_.is_read_by(expr)) {
      throw compilation_error(errc::kMisplaced, fmt::format("An aggregate function cannot appear in {}.", clause),
                              location);
    }
    check_no_window(expr, clause, location);
  }

  void check_no_window(const ExprRef& expr, std::string_view clause, Location location) const {
    if (!windows_.is_read_by(expr)) return;
    throw compilation_error(errc::kMisplaced,
                            fmt::format("A window function cannot appear in {}. Use QUALIFY.", clause), location);
  }

  /// Returns the select item that a whole number stands for.
  [[nodiscard]] std::optional<std::size_t> position(const sql::Expr& expr, std::string_view clause) const {
    const auto* number = expr.literal(sql::Literal::Kind::Number);
    if (number == nullptr || number->value.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
    const std::size_t index = number->value.size() < 10 ? std::stoul(number->value) : 0;
    if (index >= 1 && index <= visible_) return index - 1;
    throw compilation_error(errc::kBadOrderBy,
                            fmt::format("{} position {} is not in the select list.", clause, number->value),
                            expr.location);
  }

  void group_by_all() {
    plan::Exprs keys;
    plan::Exprs constants;
    for (std::size_t i = 0; i < visible_; ++i) {
      const ExprRef item = list_.inlined(i);
      if (groups_.is_read_by(item) || windows_.is_read_by(item)) continue;
      (plan::columns_read(item).empty() ? constants : keys).push_back(item);
    }
    groups_.group_by({keys.empty() && !groups_.is_used() ? constants : keys});
  }

  void group_by(const sql::GroupBy& clause) {
    if (clause.all) {
      group_by_all();
      return;
    }
    if (clause.extension)
      binder_.note(Construct::Kind::GroupingSets, clause.extension->name, clause.extension->location);
    std::map<sql::ExprPtr, ExprRef> keys;
    std::vector<plan::Exprs> sets;
    for (const sql::Exprs& written : clause.sets) {
      plan::Exprs& set = sets.emplace_back();
      for (const sql::ExprPtr& expr : written) {
        ExprRef& key = keys[expr];
        if (!key) key = group_key(*expr);
        set.push_back(key);
      }
    }
    if (clause.extension) check_grouping(sets.size(), keys.size(), clause.extension->location);
    groups_.group_by(sets);
  }

  ExprRef group_key(const sql::Expr& expr) {
    const auto index = position(expr, "GROUP BY");
    ExprRef key = index ? list_.inlined(*index) : bind_expression(binder_, expr, row_scope("GROUP BY"));
    check_row_level(key, "GROUP BY", expr.location);
    return key;
  }

  void having(const sql::ExprPtr& expr) {
    Scope scope = group_scope("HAVING");
    scope.windows = nullptr;
    having_ = {bind_condition(binder_, expr, scope), expr->location};
    check_no_window(having_.expr, "HAVING", expr->location);
  }

  void order_by(const sql::OrderBy& items, const Scope& scope) {
    for (const sql::OrderItem& item : items) {
      if (item.expr->as<sql::Star>() != nullptr) {
        for (std::size_t i = 0; i < visible_; ++i) order_.push_back({&item, i, nullptr});
        continue;
      }
      auto index = position(*item.expr, "ORDER BY");
      const auto* column = item.expr->as<sql::ColumnName>();
      if (column != nullptr && column->name.parts.size() == 1) index = list_.find(column->name);
      order_.push_back({&item, index.value_or(0), index ? nullptr : bind_expression(binder_, *item.expr, scope)});
    }
  }

  /// Rewrites what is evaluated after GROUP BY to read the groups.
  void lift_to_groups(Location location) {
    const SelectList written = list_;
    list_.rewrite([&](const ExprRef& expr, Location place) { return groups_.lift(expr, place); });
    for (const auto& [item, alias] : aliases_) groups_.alias_key(alias, written.inlined(item));
    having_.expr = groups_.lift(having_.expr, having_.location);
    qualify_.expr = groups_.lift(qualify_.expr, qualify_.location);
    for (plan::Assignment& input : windows_.inputs().assignments()) input.expr = groups_.lift(input.expr, location);
    for (OrderKey& key : order_) {
      if (key.expr) key.expr = groups_.lift(key.expr, key.item->expr->location);
    }
  }

  /// Under DISTINCT, a sort key can only be computed from the select list.
  [[nodiscard]] ExprRef over_outputs(const OrderKey& key, const plan::Columns& outputs) const {
    ExprRef rewritten = plan::substitute(key.expr, [&](const ExprRef& part) -> ExprRef {
      if (part->as<plan::Literal>() != nullptr) return nullptr;
      for (std::size_t i = 0; i < visible_; ++i) {
        if (plan::equal(part, list_.inlined(i))) return plan::ref(outputs[i]);
      }
      return nullptr;
    });
    if (plan::reads_only(rewritten, plan::ids_of(outputs))) return rewritten;
    throw compilation_error(
        errc::kBadOrderBy,
        fmt::format("[{}] is not a valid order by expression: SELECT DISTINCT sorts by what it selects.",
                    key.item->expr->text),
        key.item->expr->location);
  }

  /// Projects the select list, then any sort keys that are not in it. Gives each sort key its index.
  PlanRef project(PlanRef rows) {
    plan::Assignments computed;
    if (distinct_) {
      rows = list_.project(rows);
      rows = aggregate_by_value(rows, rows->columns);
    }
    std::size_t next = visible_;
    for (OrderKey& key : order_) {
      if (!key.expr) continue;
      key.index = next++;
      if (distinct_) {
        computed.push_back(plan::assign(over_outputs(key, rows->columns)));
      } else {
        list_.add({.expr = key.expr});
      }
    }
    return distinct_ ? plan::extend(rows, computed) : list_.project(rows);
  }

  PlanRef sort_and_limit(PlanRef rows, const std::optional<sql::Limit>& limit) {
    plan::Ordering order;
    OperatorInputs inputs(plan::ids_of(rows->columns));
    for (const OrderKey& key : order_) {
      order.push_back(sort_key(binder_, inputs.column_for(as_key(plan::ref(rows->columns[key.index]))), *key.item));
    }
    rows = inputs.add_to(rows);
    if (!limit) return plan::sort(rows, order);
    binder_.note(Construct::Kind::Limit, "LIMIT", limit->location);
    const auto count = row_count(binder_, limit->count, "LIMIT");
    const std::int64_t offset = row_count(binder_, limit->offset, "OFFSET").value_or(0);
    return count || offset > 0 ? plan::limit(rows, order, count, offset) : plan::sort(rows, order);
  }

  Source build(const sql::Query& query) {
    PlanRef rows = plan::filter(from_.plan, where_);
    if (groups_.is_used()) {
      lift_to_groups(query.location);
      rows = groups_.build(rows);
    }
    rows = plan::filter(rows, having_.expr);
    rows = plan::filter(windows_.build(rows), qualify_.expr);
    rows = sort_and_limit(project(rows), query.limit);

    Source result;
    for (std::size_t i = 0; i < visible_; ++i) {
      result.columns.push_back({list_.items()[i].name, rows->columns[i], {}, false, list_.items()[i].unnamed});
    }
    result.plan = plan::keep(rows, plan_columns(result.columns));
    return result;
  }

  Binder& binder_;
  Source from_;
  const Scope* outer_;
  Groups groups_;
  Windows windows_;
  SelectList list_;
  std::vector<std::pair<std::size_t, std::string>> aliases_;
  std::size_t visible_ = 0;
  bool distinct_ = false;
  ExprRef where_ = plan::boolean(true);
  Condition having_, qualify_;
  std::vector<OrderKey> order_;
};

}  // namespace

Source bind_select(Binder& binder, const sql::Select& select, const sql::Query& query, const Scope* outer) {
  const Scoped own_items(binder.place().select_items, std::span<const sql::SelectItem>(select.items));
  Source from = select.from ? bind_table(binder, *select.from, outer) : Source{plan::single_row()};
  plan::ColumnSet unchanged = unchanged_by_grouping(from, select);
  return SelectBinder(binder, std::move(from), outer, std::move(unchanged)).select(select, query);
}

Source bind_order_and_limit(Binder& binder, const Source& rows, const sql::Query& query, const Scope* outer) {
  if (query.order_by.empty() && !query.limit) return rows;
  return SelectBinder(binder, rows, outer, {}).reorder(query);
}

}  // namespace firn::bind
