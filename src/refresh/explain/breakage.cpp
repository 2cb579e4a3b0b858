#include "refresh/explain/breakage.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "base/join.h"

namespace firn::refresh {
namespace {

constexpr std::size_t kMostBrokenNames = 20;

bool cannot_refresh(const Node& node) {
  return node.error || (node.compiled->obstacle && node.table.dynamic().mode != catalog::RefreshMode::Full);
}

bool has_lost_change_tracking(const Node& node, const catalog::Catalog& before, const catalog::Catalog& after) {
  return node.table.dynamic().mode != catalog::RefreshMode::Full &&
         std::ranges::any_of(node.bound.dependencies, [&](const bind::Dependency& input) {
           const auto* old = before.get<catalog::Relation>(input.id);
           return old != nullptr && old->kind() != catalog::RelationKind::DynamicTable && old->change_tracking &&
                  !after.get<catalog::Relation>(input.id)->change_tracking && node.reads_changes_of(input.id);
         });
}

}  // namespace

std::string breakage_warning(const Graph& before, const Graph& after, const catalog::Access& reader) {
  if (&before == &after) return "";
  std::set<ObjectId> broken;
  std::vector<std::string> names;
  std::size_t unnamed = 0;
  for (const NodeRef& node : after.nodes()) {
    const NodeRef old = before.find(node->table.id);
    if (!old || old == node || cannot_refresh(*old) || node->table.is_hidden()) continue;
    if (!cannot_refresh(*node) && !has_lost_change_tracking(*node, *before.catalog(), *after.catalog()) &&
        std::ranges::none_of(node->upstream, [&](ObjectId input) { return broken.contains(input); }))
      continue;
    broken.insert(node->table.id);
    if (names.size() < kMostBrokenNames && reader.sees(node->table)) {
      names.push_back(node->name.qualified);
    } else {
      ++unnamed;
    }
  }
  if (broken.empty()) return "";
  const char* plural = broken.size() > 1 ? "s" : "";
  if (names.empty())
    return fmt::format("Warning: {} dynamic table{} that this role does not see can no longer refresh.", unnamed,
                       plural);
  return fmt::format("Warning: the dynamic table{} {}{} can no longer refresh.", plural, join_text(names, ", "),
                     unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
}

}  // namespace firn::refresh
