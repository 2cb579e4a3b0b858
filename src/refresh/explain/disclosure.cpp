#include "refresh/explain/disclosure.h"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/governance.h"

namespace firn::refresh {
namespace {

bool may_read_inputs(const catalog::Access& access, const Graph& graph, ObjectId table) {
  const catalog::Catalog& catalog = *graph.catalog();
  const auto* relation = catalog.get_even_if_dropped<catalog::Relation>(table);
  if (access.manages_grants() || (relation != nullptr && access.owns(*relation))) return true;
  const NodeRef node = graph.find(table);
  if (!node || node->error || !may_see_plan(access, catalog, *node)) return false;
  return std::ranges::all_of(node->bound.dependencies, [&](const bind::Dependency& dependency) {
    const auto& input = *catalog.get<catalog::Relation>(dependency.id);
    return access.sees(input) && access.allows(input, "SELECT");
  });
}

}  // namespace

bool is_concealed(const Node& node, ObjectId input) {
  return std::ranges::none_of(node.bound.dependencies, [&](const bind::Dependency& dependency) {
    return dependency.id == input && dependency.secure_object.empty();
  });
}

bool hides_changes(const catalog::Catalog& catalog, const Node& node, ObjectId input) {
  const auto& relation = *catalog.get<catalog::Relation>(input);
  return is_concealed(node, input) ||
         (!relation.policies.empty() && hides_size({catalog, {node.table.owner}}, catalog, relation));
}

std::string input_name(const catalog::Catalog& catalog, const bind::Dependency& input) {
  if (!input.secure_object.empty()) return fmt::format("an input of the secure object {}", input.secure_object);
  return catalog.qualified_name(*catalog.get<catalog::Relation>(input.id));
}

bool may_see_plan(const catalog::Access& access, const catalog::Catalog& catalog, const Node& node) {
  return std::ranges::all_of(node.bound.secure_objects,
                             [&](ObjectId id) { return access.owns(base_of(*catalog.objects().at(id))); });
}

std::string message_for(const catalog::Access& access, const Graph& graph, const RefreshRecord& record) {
  const ErrorCode code{record.error_number};
  return !code.may_quote_data() || may_read_inputs(access, graph, record.table) ? record.message
                                                                                : withheld_message(code);
}

std::string withheld_message(ErrorCode code) {
  return fmt::format("Error {}. Its message may quote data, so only those who may read that data are shown it.",
                     code.text());
}

}  // namespace firn::refresh
