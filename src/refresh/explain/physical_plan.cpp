#include "refresh/explain/physical_plan.h"

#include <fmt/core.h>

#include <set>

#include "base/join.h"
#include "refresh/change_plans.h"
#include "runtime/program.h"

namespace firn::refresh {

using namespace plan;

namespace {

bool is_users_table(const Scan& scan) { return raw(scan.table) > 0; }

std::string lookup_text(const runtime::Lookup& lookup, const delta::InputNames& names) {
  const auto& scan = std::get<Scan>(lookup.scan->node);
  const auto field_name = [&](const ExprRef& term) -> std::string {
    const std::optional<FieldId> field = runtime::field_of(term);
    if (!field) return "a computed value";
    return *field == kRowIdField ? "row id" : names.field(scan.table, *field);
  };
  const runtime::IndexKey& key = lookup.ordered ? lookup.ordered->index.key : lookup.index.key;
  std::string text =
      fmt::format("Looks up {} in an {}index", source_name(scan, names), key.is_ordered ? "ordered " : "");
  if (!is_users_table(scan)) return text;
  Exprs terms = key.equal;
  for (const auto& term : key.order) terms.push_back(term.value);
  return terms.empty() ? text : text + " on " + join_text(terms, ", ", field_name);
}

const char* operator_name(const Plan& node) {
  if (node.as<Aggregate>() != nullptr) return "an aggregate";
  if (node.as<Window>() != nullptr) return "a window";
  if (node.as<Join>() != nullptr) return "a join";
  return node.as<Filter>() != nullptr || node.as<Project>() != nullptr ? "an expression" : "a subquery";
}

std::set<std::string> needs_of(const runtime::Program& program, const delta::InputNames& names) {
  std::set<std::string> needs;
  for (const runtime::Operator& op : program.operators()) {
    if (op.lookup) needs.insert(lookup_text(*op.lookup, names));
    if (!op.can_compute) needs.insert(fmt::format("Leaves {} to DuckDB", operator_name(*op.plan)));
    const bool reads_its_sources = op.is_few || &op == &program.root();
    for (const runtime::Operator* source : op.read_whole) {
      const auto* scan = source->plan->as<Scan>();
      if (scan != nullptr && reads_its_sources)
        needs.insert(fmt::format("Reads {} whole, through DuckDB if it is large", source_name(*scan, names)));
    }
  }
  return needs;
}

}  // namespace

std::string source_name(const Scan& scan, const delta::InputNames& names) {
  if (is_users_table(scan)) return names.table(scan.table);
  return delta::is_stage(scan.table) ? fmt::format("stage {}", delta::stage_index(scan.table) + 1) : "its own rows";
}

std::vector<std::string> physical_plan(const delta::Stages& stages, const delta::InputNames& names) {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    lines.push_back(fmt::format("Stage {} ({})", i + 1, i + 1 == stages.size() ? "the table" : "hidden"));
    for (const Scan& changed : inputs_of(stages[i])) {
      const auto span_of = [&](const Scan& scan) -> delta::InputSpan {
        const bool changes = scan.table == changed.table;
        return {placeholder(1, 1), placeholder(2, 1), changes, changes, changes};
      };
      const runtime::Program program(
          delta::stage_change(stages[i], placeholder(0, 0), {.span_of = span_of, .seeks = true}).rows);
      lines.push_back("  A change of " + source_name(changed, names));
      for (const std::string& need : needs_of(program, names)) lines.push_back("    " + need);
    }
  }
  return lines;
}

}  // namespace firn::refresh
