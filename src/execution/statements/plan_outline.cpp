#include "execution/statements/plan_outline.h"

#include <fmt/format.h>

#include <array>

#include "base/join.h"
#include "base/overloaded.h"
#include "base/strings.h"
#include "catalog/columns.h"
#include "catalog/governance.h"
#include "plan/text.h"
#include "plan/traverse.h"

namespace firn::execution {

namespace {

std::string operation_name(const plan::Plan& node) {
  constexpr std::array kJoins{"InnerJoin", "LeftOuterJoin", "FullOuterJoin", "SemiJoin",
                              "AntiJoin",  "MarkJoin",      "AsOfJoin"};
  // These are in the order of Plan::node.
  constexpr std::array kOperations{
      "TableScan", "ValuesClause",  "Generator",      "ExternalScan",       "Filter", "Projection",
      "Join",      "Aggregate",     "WindowFunction", "UnionAll",           "Sort",   "Limit",
      "Flatten",   "WithReference", "RecursiveCTE",   "RecursiveReference", "Spool",  "SecureView"};
  static_assert(kOperations.size() == std::variant_size_v<decltype(node.node)>);
  const auto* join = node.as<plan::Join>();
  return join != nullptr ? kJoins.at(static_cast<std::size_t>(join->kind)) : kOperations.at(node.node.index());
}

class Outliner {
 public:
  Outliner(storage::Store& store, const bind::Names& names, OutlineRow top, bool is_redacted)
      : store_(store), names_(names), is_redacted_(is_redacted), rows_{std::move(top)} {}

  void add(const plan::PlanRef& node, std::size_t parent) {
    const auto [known, is_new] = positions_.try_emplace(node, rows_.size());
    const std::size_t position = known->second;
    if (!is_new) return rows_[position].parents.push_back(parent);
    rows_.push_back({{parent}, operation_name(*node)});
    if (is_redacted_ && node->as<plan::Barrier>() != nullptr) return;
    for (const plan::PlanRef& input : plan::inputs(*node)) add(input, position);
    if (const auto* scan = node->as<plan::Scan>()) describe_scan(rows_[position], *scan, node->columns);
    if (is_redacted_) return;
    for (const plan::ExprRef& expr : plan::expressions(*node)) {
      plan::map_subqueries(expr, [&](const plan::PlanRef& subquery) {
        add(subquery, position);
        return subquery;
      });
    }
    describe_work(rows_[position].expressions, *node);
  }

  Outline take() { return std::move(rows_); }

 private:
  void describe_scan(OutlineRow& row, const plan::Scan& scan, const plan::Columns& columns) {
    const catalog::Catalog& catalog = names_.catalog();
    const auto* table = catalog.get<catalog::Relation>(scan.table);
    if (table == nullptr) return;
    const catalog::Object& shown = table->is_hidden() ? base_of(*catalog.objects().at(table->host)) : *table;
    if (names_.sees(shown)) {
      row.object = catalog.qualified_name(shown);
      if (!hides_bytes(names_.access(), catalog, *table)) row.bytes = store_.sizes().of(*table, {}).bytes;
    }
    for (std::size_t i = 0; i < scan.fields.size() && !is_redacted_ && names_.sees(shown); ++i) {
      if (const catalog::Field* field = find_field(table->fields, scan.fields[i]))
        row.expressions.push_back(fmt::format("{}={}", writer_.write(columns[i]), field->name));
    }
  }

  std::string text_of(const plan::ExprRef& expr) {
    constexpr std::size_t kLongest = 1000;
    return std::string(utf8::prefix(writer_.write(expr), kLongest));
  }

  std::string text_of(const plan::AggregateCall& call, const plan::Column& result) {
    const std::string args = join_text(call.args, ", ", [&](const plan::ExprRef& arg) { return text_of(arg); });
    return fmt::format("{}={}({}{})", writer_.write(result), name_of(call.function), call.distinct ? "distinct " : "",
                       args);
  }

  void describe_order(std::vector<std::string>& texts, const plan::Ordering& order) {
    for (const plan::SortKey& key : order)
      texts.push_back(writer_.write(key.column) + (key.descending ? " DESC" : " ASC"));
  }

  void describe_work(std::vector<std::string>& texts, const plan::Plan& node) {
    // The results of an aggregate's or a window's calls are its last columns.
    const auto result = [&](const auto& calls, const auto& call) {
      return node.columns.at(node.columns.size() - calls.size() + static_cast<std::size_t>(&call - calls.data()));
    };
    std::visit(Overloaded{[&](const plan::Filter& filter) { texts.push_back(text_of(filter.predicate)); },
                          [&](const plan::Join& join) { texts.push_back("joinKey: " + text_of(join.on)); },
                          [&](const plan::Project& project) {
                            for (std::size_t i = 0; i < project.exprs.size(); ++i) {
                              const std::string value = text_of(project.exprs[i]);
                              const std::string column = writer_.write(node.columns[i]);
                              texts.push_back(value == column ? column : fmt::format("{}={}", column, value));
                            }
                          },
                          [&](const plan::Aggregate& group) {
                            for (const auto& call : group.calls)
                              texts.push_back(text_of(call, result(group.calls, call)));
                            texts.push_back(fmt::format("groupKeys: [{}]", writer_.write(group.keys)));
                          },
                          [&](const plan::Window& window) {
                            for (const auto& call : window.calls)
                              texts.push_back(text_of(call.call, result(window.calls, call)));
                            texts.push_back(fmt::format("partitionKeys: [{}]", writer_.write(window.partition)));
                          },
                          [&](const plan::Sort& sort) { describe_order(texts, sort.order); },
                          [&](const plan::Limit& limit) {
                            describe_order(texts, limit.order);
                            if (limit.count) texts.push_back(fmt::format("rowCount: {}", *limit.count));
                          },
                          [](const auto& /*other*/) {}},
               node.node);
  }

  storage::Store& store_;
  const bind::Names& names_;
  bool is_redacted_;
  Outline rows_;
  std::map<plan::PlanRef, std::size_t> positions_;
  plan::TextWriter writer_;
};

}  // namespace

Outline outline_of(storage::Store& store, const bind::Names& names, OutlineRow top, const plan::PlanRef& rows,
                   bool is_redacted) {
  Outliner outliner(store, names, std::move(top), is_redacted);
  outliner.add(rows, 0);
  return outliner.take();
}

}  // namespace firn::execution
