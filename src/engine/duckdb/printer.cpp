#include "engine/duckdb/printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/join.h"
#include "base/overloaded.h"
#include "delta/nearest_match.h"
#include "engine/duckdb/expansion.h"
#include "engine/duckdb/files.h"
#include "engine/duckdb/join_chains.h"
#include "engine/duckdb/scalar/scalar.h"
#include "plan/build.h"
#include "plan/collapse.h"
#include "plan/split.h"
#include "plan/statistics.h"
#include "plan/traverse.h"

namespace firn::engine::duck {

using namespace plan;

namespace {

std::string name_of_column(const Column& column) { return print_column(column.id); }
std::string names(const Columns& columns) { return join_text(columns, ",", name_of_column); }

/// Returns a select list whose last items are `computed`. SQL has no empty one.
std::string select_list(const Columns& columns, const std::vector<std::string>& computed = {}) {
  if (columns.empty()) return "1";
  std::vector<std::string> items;
  const std::size_t passed = columns.size() - computed.size();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string name = name_of_column(columns[i]);
    items.push_back(i < passed || computed[i - passed] == name ? name : computed[i - passed] + " AS " + name);
  }
  return join_text(items, ",");
}

/// Gives a FROM item's columns the plan's names, by position.
std::string renamed(const std::string& item, const Columns& columns) {
  return columns.empty() ? item : fmt::format("{} AS r({})", item, names(columns));
}

const char* join_words(JoinKind kind) {
  switch (kind) {
    case JoinKind::Inner:
      return "JOIN";
    case JoinKind::Left:
      return "LEFT JOIN";
    case JoinKind::Full:
      return "FULL JOIN";
    case JoinKind::Semi:
      return "SEMI JOIN";
    case JoinKind::Anti:
      return "ANTI JOIN";
    case JoinKind::AsOf:
      return "ASOF LEFT JOIN";
    case JoinKind::Mark:
      break;
  }
  throw internal_error("A mark join is printed as EXISTS.");
}

/// DuckDB moves no filter or join below a volatile expression. A LIMIT would stop them too, but runs on one thread.
std::string fenced(const std::string& value) { return fmt::format("CASE WHEN random()<2 THEN {} END", value); }

/// DuckDB's time to plan a filter is quadratic in its conjuncts, so all but the first few are hidden in a CASE. Those
/// that it could make a join of stay in view.
ExprRef with_few_conjuncts(const ExprRef& predicate) {
  constexpr std::size_t kMostInView = 64;
  const Exprs parts = conjuncts(predicate);
  if (parts.size() <= kMostInView) return predicate;
  Exprs shown(parts.begin(), parts.begin() + kMostInView);
  const auto may_join = [](const ExprRef& part) {
    const bool equates = part->call_of(Function::Equal) != nullptr || part->call_of(Function::Same) != nullptr;
    return has_subquery(part) || (equates && columns_read(part).size() > 1);
  };
  for (auto next = parts.begin() + kMostInView; next != parts.end();) {
    const auto end = std::find_if(next, parts.end(), may_join);
    shown.push_back(end == next ? *next : if_else(all_of({next, end}), boolean(true), boolean(false)));
    next = std::max(end, next + 1);
  }
  return all_of(shown);
}

Columns among(Columns columns, const ColumnSet& ids) {
  std::erase_if(columns, [&](const Column& column) { return !ids.contains(column.id); });
  return columns;
}

/// Returns a projection without the columns that are not read, or any other node as it is. In a chain of projections
/// that each pass on all columns, the text would otherwise grow with the square of the length.
PlanRef narrowed(const PlanRef& plan, const ColumnSet& read) {
  if (const auto* test = plan->as<Filter>(); test != nullptr && test->input->as<Project>() != nullptr) {
    ColumnSet tested = columns_read(test->predicate);
    tested.insert(read.begin(), read.end());
    return filter(narrowed(test->input, tested), test->predicate);
  }
  const auto* node = plan->as<Project>();
  if (node == nullptr) return plan;
  Assignments kept;
  for (std::size_t i = 0; i < node->exprs.size(); ++i) {
    if (read.contains(plan->columns[i].id)) kept.push_back({plan->columns[i], node->exprs[i]});
  }
  return project(node->input, kept);
}

/// Returns whether the plan reads nothing of an enclosing query or recursion.
bool stands_alone(const PlanRef& plan) {
  return outer_columns(plan).empty() &&
         !any_node(plan, [](const Plan& node) { return node.as<Recurrence>() != nullptr; });
}

class Printer {
 public:
  Printer(Scans& scans, const SpoolNames& spools) : scans_(scans), spools_(spools) {}

  std::string statement(const PlanRef& plan) {
    const std::string body = select(plan);
    return definitions_.empty() ? body : fmt::format("WITH {} SELECT * FROM ({})", join_text(definitions_, ", "), body);
  }

 private:
  std::string expression(const ExprRef& expr) {
    return print_expression(expr, [this](const PlanRef& plan) { return select(plan); });
  }

  std::vector<std::string> expressions(const Exprs& exprs) {
    std::vector<std::string> texts;
    for (const ExprRef& expr : exprs) texts.push_back(expression(expr));
    return texts;
  }

  /// Returns something that can follow FROM or JOIN.
  std::string item(const PlanRef& plan) {
    return plan->as<Spool>() != nullptr ? fmt::format("{} AS a{}", spools_.at(plan), ++aliases_) : enclosed(plan);
  }
  std::string enclosed(const PlanRef& plan) { return "(" + select(plan) + ")"; }

  /// Returns all that follows FROM. A filter and a join fold into the SELECT above them, as each level costs planning
  /// time.
  std::string source(const PlanRef& plan, ColumnSet read) {
    const auto* node = plan->as<Filter>();
    if (node == nullptr) return joined(plan, std::move(read));
    if (const PlanRef split = split_tall(plan); split != plan) return item(split);
    read.merge(columns_read(node->predicate));
    const std::string rows = joined(node->input, std::move(read));
    return rows + " WHERE " + expression(with_few_conjuncts(node->predicate));
  }
  std::string source(const PlanRef& plan) { return source(plan, ids_of(plan->columns)); }

  /// Columns that are not in `read` may be left out, so that the text of a chain of joins is linear in its length.
  std::string joined(const PlanRef& plan, ColumnSet read) {
    const auto* node = plan->as<Join>();
    if (node == nullptr || node->kind == JoinKind::Mark) return item(plan);
    const bool ends_piece = join_chains_.ends_piece(plan);
    const Columns passed = among(plan->columns, read);
    PlanRef first = node->left;
    if (first->as<Join>() != nullptr || first->as<Project>() != nullptr) {
      read.merge(columns_read(node->on));
      read.merge(outer_columns(node->right));
      first = keep(first, among(first->columns, read));
    }
    const std::string left = item(first);
    const std::string right = item(node->right);
    std::string sql = fmt::format("{} {} {} ON {}", left, join_words(node->kind), right, expression(node->on));
    if (!ends_piece) return sql;
    // DuckDB reorders no joins across a test of a volatile column, but still pushes other filters through.
    return fmt::format("(SELECT {0} FROM (SELECT {0},random() AS fence FROM {1}) WHERE fence<2)", select_list(passed),
                       sql);
  }

  std::string projected(const Plan& plan, const Project& node) {
    const ColumnSet read = columns_read(plan);
    const std::string rows = source(narrowed(node.input, read), read);
    std::vector<std::string> values = expressions(node.exprs);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (expansion_.needs_fence(plan.columns[i], node.exprs[i])) values[i] = fenced(values[i]);
    }
    return fmt::format("SELECT {} FROM {}", select_list(plan.columns, values), rows);
  }

  std::string select_from(const Plan& plan, const PlanRef& input, const std::vector<std::string>& computed = {}) {
    return fmt::format("SELECT {} FROM {}", select_list(plan.columns, computed), source(input));
  }

  std::string constant_rows(const Columns& columns, const std::vector<Exprs>& rows) {
    if (rows.empty()) {
      Exprs nulls;
      for (const Column& column : columns) nulls.push_back(null_of(column.type));
      return constant_rows(columns, {nulls}) + " WHERE false";
    }
    if (rows.size() == 1) return "SELECT " + select_list(columns, expressions(rows.front()));
    const auto row = [&](const Exprs& cells) {
      return cells.empty() ? "(1)" : "(" + join_text(expressions(cells), ",") + ")";
    };
    return "SELECT * FROM " + renamed("(VALUES " + join_text(rows, ",", row) + ")", columns);
  }

  std::string grouped(const Plan& plan, const Aggregate& node) {
    if (plan.columns.empty()) return "SELECT 1";
    std::vector<std::string> calls;
    for (const AggregateCall& call : node.calls) calls.push_back(print_aggregate(call));
    return select_from(plan, node.input, calls) + (node.keys.empty() ? "" : " GROUP BY " + names(node.keys));
  }

  std::string windowed(const Plan& plan, const Window& node) {
    std::vector<std::string> calls;
    std::vector<std::string> totals;
    for (const WindowCall& call : node.calls) {
      const bool is_own = is_moments(call.call) || moments_for(call.call) || is_percentile(call.call);
      const bool is_total = is_own && spans_partition(call) && stands_alone(node.input);
      calls.push_back(is_total ? fmt::format("total{}", totals.size()) : print_window(call, node.partition));
      if (is_total) totals.push_back(print_aggregate(call.call) + " AS " + calls.back());
    }
    if (totals.empty()) return select_from(plan, node.input, calls);
    // As a window function, an aggregate of Firn's own would be worked out anew for each row of its partition.
    std::string on = "true";
    for (const Column& key : node.partition) {
      on += fmt::format(" AND {} IS NOT DISTINCT FROM key{}", name_of_column(key), totals.size());
      totals.push_back(fmt::format("{} AS key{}", name_of_column(key), totals.size()));
    }
    return fmt::format(
        "SELECT * FROM (WITH w AS MATERIALIZED {} SELECT {} FROM w JOIN (SELECT {} FROM w GROUP BY ALL) ON {})",
        enclosed(node.input), select_list(plan.columns, calls), join_text(totals, ","), on);
  }

  std::string sliced(const Plan& plan, const Limit& node) {
    std::string sql = select_from(plan, node.input);
    if (!node.order.empty()) sql += " ORDER BY " + print_ordering(node.order);
    if (node.count) sql += fmt::format(" LIMIT {}", *node.count);
    return node.offset == 0 ? sql : fmt::format("{} OFFSET {}", sql, node.offset);
  }

  std::string flattened(const Plan& plan, const Flatten& node) {
    std::vector<std::string> parts;
    parts.reserve(Flatten::PartCount);
    for (int part = 0; part < Flatten::PartCount; ++part) parts.push_back(fmt::format("element.p{}", part));
    return fmt::format("SELECT {} FROM (SELECT {}, unnest({}) AS element FROM {})", select_list(plan.columns, parts),
                       select_list(node.input->columns), print_flatten(node), source(node.input));
  }

  std::string behind_barrier(const Plan& plan, const Barrier& node) {
    std::vector<std::string> values;
    for (const Column& column : plan.columns) values.push_back(fenced(name_of_column(column)));
    return select_from(plan, node.input, values);
  }

  /// A long union is split in halves, since DuckDB's time to plan a chain is quadratic.
  std::string united(std::span<const PlanRef> branches) {
    constexpr std::size_t kLongestChain = 32;
    if (branches.size() <= kLongestChain) {
      return "(" + join_text(branches, " UNION ALL ", [&](const PlanRef& branch) { return enclosed(branch); }) + ")";
    }
    const std::string first = united(branches.first(branches.size() / 2));
    return fmt::format("({} UNION ALL {})", first, united(branches.subspan(branches.size() / 2)));
  }

  std::string union_of(const Plan& plan, const UnionAll& node) {
    const std::string branches = united(node.inputs);
    for (const PlanRef& branch : node.inputs) expansion_.rename(branch->columns, plan.columns);
    return "SELECT * FROM " + renamed(branches, plan.columns);
  }

  std::string use_of(const Plan& plan, const PlanRef& definition) {
    if (!defined_.contains(definition)) {
      const std::string body = select(definition);
      const std::string name = fmt::format("w{}", definitions_.size());
      definitions_.push_back(fmt::format("{} AS {}({})", name, is_volatile(definition) ? "MATERIALIZED " : "", body));
      defined_[definition] = name;
    }
    expansion_.rename(definition->columns, plan.columns);
    return "SELECT * FROM " + renamed(defined_[definition], plan.columns);
  }

  std::string recursion(const Plan& plan, const Recursive& node) {
    // The anchor fixes the columns' physical types, and may hold narrower ones than later rounds need.
    std::vector<std::string> casts;
    for (const Column& column : node.anchor->columns) {
      casts.push_back(fmt::format("{}::{}", name_of_column(column), print_type(column.type)));
    }
    // DuckDB has no ASOF join in a recursive step.
    const PlanRef step = Rewriter([](const PlanRef& part) {
      const auto* join = part->as<Join>();
      return join != nullptr && join->kind == JoinKind::AsOf ? delta::nearest_match(part, *join) : part;
    })(node.step);
    return fmt::format("SELECT * FROM (WITH RECURSIVE q{0} AS (SELECT {1} FROM {2} UNION ALL {3}) SELECT * FROM {4})",
                       node.id, select_list(node.anchor->columns, casts), item(node.anchor), enclosed(step),
                       renamed(fmt::format("q{}", node.id), plan.columns));
  }

  std::string select(const PlanRef& nested) {
    const PlanRef ref = split_tall(collapsed(nested));
    const Plan& plan = *ref;
    return std::visit(
        Overloaded{
            [&](const Scan&) {
              const std::optional<std::string> sql = scans_.print(ref);
              return sql ? *sql : constant_rows(plan.columns, {});
            },
            [&](const Values& n) { return constant_rows(plan.columns, n.rows); },
            [&](const Series& n) {
              return "SELECT * FROM " + renamed(fmt::format("range({})", n.count), plan.columns);
            },
            [&](const FileScan& n) { return print_file_scan(n, plan.columns); },
            [&](const Filter&) { return select_from(plan, ref); }, [&](const Project& n) { return projected(plan, n); },
            [&](const Join& n) {
              if (n.kind != JoinKind::Mark) return select_from(plan, ref);
              return select_from(plan, n.left, {"EXISTS " + enclosed(filter(n.right, n.on))});
            },
            [&](const Aggregate& n) { return grouped(plan, n); }, [&](const Window& n) { return windowed(plan, n); },
            [&](const UnionAll& n) { return union_of(plan, n); },
            [&](const Sort& n) { return select_from(plan, n.input) + " ORDER BY " + print_ordering(n.order); },
            [&](const Limit& n) { return sliced(plan, n); }, [&](const Flatten& n) { return flattened(plan, n); },
            [&](const Shared& n) { return use_of(plan, n.definition); },
            [&](const Recursive& n) { return recursion(plan, n); },
            [&](const Recurrence& n) { return "SELECT * FROM " + renamed(fmt::format("q{}", n.id), plan.columns); },
            [&](const Spool&) { return select_from(plan, ref); },
            [&](const Barrier& n) { return behind_barrier(plan, n); }},
        plan.node);
  }

  Scans& scans_;
  const SpoolNames& spools_;
  Expansion expansion_;
  JoinChains join_chains_;
  int aliases_ = 0;
  std::vector<std::string> definitions_;
  std::map<PlanRef, std::string> defined_;
};

}  // namespace

std::string print_plan(const PlanRef& plan, Scans& scans, const SpoolNames& spools) {
  return Printer(scans, spools).statement(plan);
}

}  // namespace firn::engine::duck
