#include "engine/duckdb/printer.h"

#include <fmt/core.h>

#include <span>

#include "base/join.h"
#include "base/overloaded.h"
#include "engine/duckdb/files.h"
#include "engine/duckdb/scalar/scalar.h"
#include "plan/build.h"
#include "plan/collapse.h"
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
  std::string source(const PlanRef& plan) {
    if (const auto* node = plan->as<Filter>()) return joined(node->input) + " WHERE " + expression(node->predicate);
    return joined(plan);
  }

  std::string joined(const PlanRef& plan) {
    const auto* node = plan->as<Join>();
    if (node == nullptr || node->kind == JoinKind::Mark) return item(plan);
    return fmt::format("{} {} {} ON {}", item(node->left), join_words(node->kind), item(node->right),
                       expression(node->on));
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
    for (const WindowCall& call : node.calls) calls.push_back(print_window(call, node.partition));
    return select_from(plan, node.input, calls);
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

  /// DuckDB moves no filter or join below a volatile expression. A LIMIT would stop them too, but runs on one thread.
  std::string behind_barrier(const Plan& plan, const Barrier& node) {
    std::vector<std::string> values;
    for (const Column& column : plan.columns)
      values.push_back(fmt::format("CASE WHEN random()<2 THEN {} END", name_of_column(column)));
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

  std::string use_of(const Plan& plan, const PlanRef& definition) {
    if (!defined_.contains(definition)) {
      const std::string body = select(definition);
      const std::string name = fmt::format("w{}", definitions_.size());
      definitions_.push_back(fmt::format("{} AS {}({})", name, is_volatile(definition) ? "MATERIALIZED " : "", body));
      defined_[definition] = name;
    }
    return "SELECT * FROM " + renamed(defined_[definition], plan.columns);
  }

  std::string recursion(const Plan& plan, const Recursive& node) {
    // The anchor fixes the columns' physical types, and may hold narrower ones than later rounds need.
    std::vector<std::string> casts;
    for (const Column& column : node.anchor->columns) {
      casts.push_back(fmt::format("{}::{}", name_of_column(column), print_type(column.type)));
    }
    return fmt::format("SELECT * FROM (WITH RECURSIVE q{0} AS (SELECT {1} FROM {2} UNION ALL {3}) SELECT * FROM {4})",
                       node.id, select_list(node.anchor->columns, casts), item(node.anchor), enclosed(node.step),
                       renamed(fmt::format("q{}", node.id), plan.columns));
  }

  std::string select(const PlanRef& nested) {
    const PlanRef ref = collapsed(nested);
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
            [&](const Filter&) { return select_from(plan, ref); },
            [&](const Project& n) { return select_from(plan, n.input, expressions(n.exprs)); },
            [&](const Join& n) {
              if (n.kind != JoinKind::Mark) return select_from(plan, ref);
              return select_from(plan, n.left, {"EXISTS " + enclosed(filter(n.right, n.on))});
            },
            [&](const Aggregate& n) { return grouped(plan, n); }, [&](const Window& n) { return windowed(plan, n); },
            [&](const UnionAll& n) { return "SELECT * FROM " + renamed(united(n.inputs), plan.columns); },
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
  int aliases_ = 0;
  std::vector<std::string> definitions_;
  std::map<PlanRef, std::string> defined_;
};

}  // namespace

std::string print_plan(const PlanRef& plan, Scans& scans, const SpoolNames& spools) {
  return Printer(scans, spools).statement(plan);
}

}  // namespace firn::engine::duck
