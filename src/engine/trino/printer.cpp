#include "engine/trino/printer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/overloaded.h"
#include "base/strings.h"
#include "delta/relational.h"
#include "engine/trino/layers.h"
#include "engine/trino/scalar/pattern.h"
#include "plan/collapse.h"
#include "types/json.h"
#include "types/time_text.h"
#include "types/value_text.h"

namespace firn::engine::trino {

using namespace plan;

namespace {

Sql names(const Columns& columns) {
  return columns.empty() ? "1 AS present"
                         : join_text(columns, ",", [](const Column& column) { return print_column(column.id); });
}

/// Returns a select list whose last items are `computed`, with each column once.
Sql select_list(const Columns& columns, const std::vector<Sql>& computed = {}) {
  std::vector<Sql> items;
  ColumnSet listed;
  const std::size_t passed = columns.size() - computed.size();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Sql name = print_column(columns[i].id);
    if (listed.insert(columns[i].id).second)
      items.push_back(i < passed || computed[i - passed] == name ? name : computed[i - passed] + " AS " + name);
  }
  return items.empty() ? names({}) : join_text(items, ",");
}

/// Trino moves a deterministic expression below filters and joins, where it would meet rows that the query does not,
/// such as deleted ones. This form stays in place.
Sql pinned(const Sql& sql) { return fmt::format("IF(random()<2,{})", sql); }

Sql pinned(const ExprRef& expr, const Type& type) {
  const Sql sql = print_as(expr, type);
  return can_fail(expr) ? pinned(sql) : sql;
}

std::string cell_json(const ExprRef& cell) {
  const Value& value = std::get<Literal>(cell->node).value;
  const TypeKind kind = cell->type.kind;
  if (is_null(value)) return "null";
  if (const auto* number = std::get_if<double>(&value)) return json::string(json::floating(*number));
  const auto* count = std::get_if<Int128>(&value);
  if (kind == TypeKind::TimestampTz) return json::string(number_text(*count));
  if (cell->type.is_semi_structured()) return json::string(std::get<std::string>(value));
  return json::string(cell->type.counts_nanoseconds() ? time_text(*count, cell->type) : value_text(value, cell->type));
}

/// Trino takes far longer to plan many literals than to parse one JSON text.
Sql packed_rows(const Columns& columns, const std::vector<Exprs>& rows) {
  std::vector<Sql> cells;
  for (const Column& column : columns) {
    const Sql text = fmt::format("r[{}]", cells.size() + 1);
    cells.push_back(column.type.kind == TypeKind::Binary
                        ? "from_hex(" + text + ")"
                        : fmt::format("CAST({} AS {})", text, print_type(column.type)));
  }
  const std::string json =
      join_text(rows, ",", [](const Exprs& row) { return '[' + join_text(row, ",", cell_json) + ']'; });
  return fmt::format("SELECT {} FROM UNNEST(CAST(json_parse({}) AS ARRAY(ARRAY(VARCHAR)))) AS u(r)",
                     select_list(columns, cells), print_string('[' + json + ']'));
}

Sql constant_rows(const Plan& plan, const std::vector<Exprs>& rows) {
  constexpr std::size_t kMostSpelledOut = 20;
  const Columns& columns = plan.columns;
  const auto cells = [&](const Exprs& row) {
    std::vector<Sql> texts;
    for (const Column& column : columns)
      texts.push_back(row.empty() ? print_literal({}, column.type) : print_as(row[texts.size()], column.type));
    return texts;
  };
  if (rows.empty()) return "SELECT " + select_list(columns, cells({})) + " WHERE false";
  if (rows.size() == 1) return "SELECT " + select_list(columns, cells(rows.front()));
  if (rows.size() > kMostSpelledOut &&
      std::ranges::all_of(expressions(plan), [](const ExprRef& cell) { return cell->as<Literal>() != nullptr; }))
    return packed_rows(columns, rows);
  std::vector<Sql> places;
  while (places.size() < columns.size()) places.push_back(fmt::format("p{}", places.size()));
  const auto row = [&](const Exprs& exprs) {
    return columns.empty() ? "1" : "ROW(" + join_text(cells(exprs), ",") + ")";
  };
  return fmt::format("SELECT {} FROM (VALUES {}) AS v({})", select_list(columns, places), join_text(rows, ",", row),
                     columns.empty() ? "p" : join_text(places, ","));
}

/// Each node is one query of a WITH, since Trino's parser gives up on deep nesting.
class Printer {
 public:
  explicit Printer(const ScanPrinter& print_scan) : print_scan_(print_scan) {}

  Sql statement(const PlanRef& plan, const Columns& columns, const Ordering& order) {
    const Sql last = name_of(plan);
    return fmt::format("WITH {} SELECT {} FROM {}{}", join_text(queries_, ", "), names(columns), last, order_by(order));
  }

 private:
  static Sql order_by(const Ordering& order) { return order.empty() ? "" : " ORDER BY " + print_ordering(order); }

  Sql define(const Sql& select) {
    Sql name = fmt::format("q{}", queries_.size());
    queries_.push_back(fmt::format("{} AS ({})", name, select));
    return name;
  }

  Sql name_of(const PlanRef& plan) {
    if (const auto known = names_.find(plan); known != names_.end()) return known->second;
    if (plan->as<Spool>() != nullptr || plan->as<Sort>() != nullptr) return name_of(inputs(*plan).front());
    return names_[plan] = define(select(collapsed(plan)));
  }

  /// Returns all that follows FROM.
  Sql source(const PlanRef& plan) {
    const auto* node = plan->as<Filter>();
    if (node == nullptr) return name_of(plan);
    Exprs safe = conjuncts(node->predicate);
    const auto risky = std::ranges::stable_partition(safe, std::not_fn(can_fail));
    const ExprRef last = all_of({risky.begin(), risky.end()});
    safe.erase(risky.begin(), risky.end());
    Sql rows = name_of(node->input) + " WHERE " + print_expression(all_of(safe));
    if (is_constant(last, true)) return rows;
    return define(fmt::format("SELECT {},{} AS passes FROM {}", select_list(plan->columns),
                              pinned(last, Type::boolean()), rows)) +
           " WHERE passes";
  }

  Sql select_from(const Plan& plan, const PlanRef& input, const std::vector<Sql>& computed = {}) {
    return fmt::format("SELECT {} FROM {}", select_list(plan.columns, computed), source(input));
  }

  Sql joined(const Plan& plan, Join node) {
    const ColumnSet left = ids_of(node.left->columns);
    const ColumnSet right = ids_of(node.right->columns);
    // What can fail on one side's rows becomes a column of that side, and so is pinned there.
    const auto computed = [&](const ExprRef& expr) {
      if (!can_fail(expr) || (!reads_only(expr, left) && !reads_only(expr, right))) return expr;
      PlanRef& side = reads_only(expr, left) ? node.left : node.right;
      side = extend(side, {assign(expr)});
      return ref(side->columns.back());
    };
    std::vector<JoinKey> keys;
    Sql others;
    for (const ExprRef& conjunct : conjuncts(node.on)) {
      if (const auto key = delta::as_equality(conjunct, left, right)) {
        keys.push_back({computed(key->first), computed(key->second), key->null_safe});
      } else {
        others += " AND " + print_expression(computed(conjunct));
      }
    }
    const Sql on = print_join_test(keys) + others;
    const Sql first = name_of(node.left) + " AS l";
    const Sql second = name_of(node.right) + " AS r";
    if (node.kind <= JoinKind::Full) {
      const char* word = node.kind == JoinKind::Left ? "LEFT" : "FULL";
      return fmt::format("SELECT {} FROM {} {} JOIN {} ON {}", select_list(plan.columns), first,
                         node.kind == JoinKind::Inner ? "INNER" : word, second, on);
    }
    const Sql exists = fmt::format("EXISTS(SELECT 1 FROM {} WHERE {})", second, on);
    if (node.kind == JoinKind::Mark)
      return fmt::format("SELECT {} FROM {}", select_list(plan.columns, {exists}), first);
    return fmt::format("SELECT {} FROM {} WHERE {}{}", select_list(plan.columns), first,
                       node.kind == JoinKind::Anti ? "NOT " : "", exists);
  }

  Sql projected(const Plan& plan, const Project& node) {
    const Layers layers = in_layers(node.exprs);
    Sql rows = source(node.input);
    Columns columns = node.input->columns;
    for (const Assignments& layer : layers.below) {
      std::vector<Sql> parts;
      for (const auto& [column, expr] : layer) parts.push_back(pinned(expr, columns.emplace_back(column).type));
      rows = define(fmt::format("SELECT {} FROM {}", select_list(columns, parts), rows));
    }
    std::vector<Sql> values;
    for (const ExprRef& expr : layers.top) values.push_back(pinned(expr, plan.columns[values.size()].type));
    return fmt::format("SELECT {} FROM {}", select_list(plan.columns, values), rows);
  }

  Sql grouped(const Plan& plan, const Aggregate& node) {
    if (plan.columns.empty()) return "SELECT " + names({});
    std::vector<Sql> calls;
    std::ranges::transform(node.calls, std::back_inserter(calls), print_aggregate);
    return select_from(plan, node.input, calls) + (node.keys.empty() ? "" : " GROUP BY " + names(node.keys));
  }

  Sql windowed(const Plan& plan, const Window& node) {
    PlanRef input = node.input;
    std::vector<Sql> calls;
    for (WindowCall call : node.calls) {
      if (picks_by_own_order(call.call)) {
        input = number_rows(input, node.partition, call.call.order);
        call.call.order = {{input->columns.back()}};
      }
      calls.push_back(print_window(call, node.partition));
    }
    return select_from(plan, input, calls);
  }

  Sql sliced(const Plan& plan, const Limit& node) {
    Sql sql = select_from(plan, node.input) + order_by(node.order);
    if (node.offset > 0) sql += fmt::format(" OFFSET {}", node.offset);
    if (!node.count) return sql;
    if (*node.count <= std::numeric_limits<std::int32_t>::max() - node.offset)
      return fmt::format("{} LIMIT {}", sql, *node.count);
    // Trino takes no LIMIT so large.
    const PlanRef numbered = number_rows(node.input, {}, node.order);
    const ExprRef place =
        call(Function::Subtract, {ref(numbered->columns.back()), integer(node.offset)}, Type::counter());
    return select_from(plan, filter(numbered, all_of({compare(Function::Greater, place, integer(0)),
                                                      compare(Function::LessEqual, place, integer(*node.count))})));
  }

  Sql flattened(const Plan& plan, const Flatten& node) {
    const Sql index = Operand{"p2", Type::counter()}.as(plan.columns[node.input->columns.size() + Flatten::Index].type);
    return fmt::format("SELECT {} FROM {} CROSS JOIN UNNEST({}) AS u(p0,p1,p2,p3,p5)",
                       select_list(plan.columns, {"p0", "p1", index, "p3", print_column(node.value.id), "p5"}),
                       name_of(node.input), print_flatten(node));
  }

  /// Trino moves nothing that reads a pinned column below the projection that computes it.
  Sql behind_barrier(const Plan& plan, const Barrier& node) {
    std::vector<Sql> values;
    for (const Column& column : plan.columns) values.push_back(pinned(print_column(column.id)));
    return select_from(plan, node.input, values);
  }

  /// Returns the input's columns as the plan's, by position.
  Sql renamed(const Plan& plan, const PlanRef& input) {
    std::vector<Sql> values;
    for (const Column& column : plan.columns)
      values.push_back(print_as(ref(input->columns[values.size()]), column.type));
    return select_from(plan, input, values);
  }

  Sql select(const PlanRef& ref) {
    const Plan& plan = *ref;
    const auto unprepared = []() -> Sql {
      throw internal_error("A plan reached Trino with a file or a recursion in it.");
    };
    return std::visit(
        Overloaded{
            [&](const Scan& n) { return print_scan_(n, plan.columns); },
            [&](const Values& n) { return constant_rows(plan, n.rows); },
            [&](const Series& n) {
              if (n.count <= 0) return constant_rows(plan, {});
              std::vector<Sql> values;
              for (const Column& column : plan.columns)
                values.push_back(Operand{"sequential_number", Type::counter()}.as(column.type));
              return fmt::format("SELECT {} FROM TABLE(sequence(start=>0,stop=>{}))", select_list(plan.columns, values),
                                 n.count - 1);
            },
            [&](const Filter&) { return select_from(plan, ref); }, [&](const Project& n) { return projected(plan, n); },
            [&](const Join& n) { return joined(plan, n); }, [&](const Aggregate& n) { return grouped(plan, n); },
            [&](const Window& n) { return windowed(plan, n); },
            [&](const UnionAll& n) {
              return join_text(n.inputs, " UNION ALL ", [&](const PlanRef& input) { return renamed(plan, input); });
            },
            [&](const Sort& n) { return select_from(plan, n.input); }, [&](const Limit& n) { return sliced(plan, n); },
            [&](const Flatten& n) { return flattened(plan, n); },
            [&](const Shared& n) { return renamed(plan, n.definition); },
            [&](const Barrier& n) { return behind_barrier(plan, n); },
            [&](const Spool& n) { return select_from(plan, n.input); }, [&](const FileScan&) { return unprepared(); },
            [&](const Recursive&) { return unprepared(); }, [&](const Recurrence&) { return unprepared(); }},
        plan.node);
  }

  const ScanPrinter& print_scan_;
  std::vector<Sql> queries_;
  std::map<PlanRef, Sql> names_;
};

}  // namespace

Sql print_plan(const PlanRef& plan, const Columns& columns, const Ordering& order, const ScanPrinter& print_scan) {
  return Printer(print_scan).statement(plan, columns, order);
}

}  // namespace firn::engine::trino
