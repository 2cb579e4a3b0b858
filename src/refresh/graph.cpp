#include "refresh/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace firn::refresh {

using catalog::Relation;
using catalog::RelationKind;

namespace {

const Relation* dynamic_table(const catalog::Catalog& catalog, ObjectId id) {
  const auto* relation = catalog.get<Relation>(id);
  return relation != nullptr && relation->kind() == RelationKind::DynamicTable ? relation : nullptr;
}

/// Adds an object to the node's sources, with the containers through which its name resolves.
void note_source(const catalog::Catalog& catalog, ObjectId id, Node& node) {
  for (auto found = catalog.objects().find(id); found != catalog.objects().end();) {
    found = catalog.objects().find(catalog::base_of(*node.sources.emplace_back(found->second)).parent);
  }
}

}  // namespace

const Compiled& Node::plan() const {
  if (error) throw Error(*error);
  return *compiled;
}

Graph::Graph(catalog::CatalogRef catalog, const Graph* previous)
    : catalog_(std::move(catalog)), is_embedded_(previous->is_embedded_) {
  add_all(previous);
}

Graph::Graph(catalog::CatalogRef catalog, bool is_embedded) : catalog_(std::move(catalog)), is_embedded_(is_embedded) {
  add_all(nullptr);
}

void Graph::add_all(const Graph* previous) {
  std::set<ObjectId> path;
  for (const Relation* table : catalog_->all<Relation>()) {
    if (table->kind() == RelationKind::DynamicTable) add(*table, previous, path);
    if (const auto* stream = table->as<catalog::Stream>())
      consumed_.insert(stream->base_tables.begin(), stream->base_tables.end());
  }
  std::map<ObjectId, Duration> demanded;
  for (const NodeRef& node : std::views::reverse(order_)) {
    for (const auto& [input, compiled] : node->compiled_inputs) consumed_.insert(input);
    // These must keep their row ids even while the statement does not bind, or it would take their rows for new ones.
    const std::set<ObjectId>& append_only = node->table.dynamic().append_only_inputs;
    consumed_.insert(append_only.begin(), append_only.end());
    std::optional<Duration> lag = node->table.dynamic().target_lag;
    if (const auto found = demanded.find(node->table.id); !lag && found != demanded.end()) lag = found->second;
    if (!lag) continue;
    lags_[node->table.id] = *lag;
    for (const ObjectId input : node->upstream) {
      Duration& shortest = demanded.try_emplace(input, *lag).first->second;
      shortest = std::min(shortest, *lag);
    }
  }
}

/// `find_input` gives a dynamic table's node, or null if reading it would close a cycle.
template <class FindInput>
void Graph::fill(Node& node, FindInput find_input) const {
  node.bound = bind::bind_definition(*catalog_, node.table);
  node.upstream.clear();
  node.inputs.clear();
  note_source(*catalog_, node.table.id, node);
  for (const auto* role : catalog_->all<catalog::Role>()) note_source(*catalog_, role->id, node);
  for (const auto* role : catalog_->all<catalog::DatabaseRole>()) note_source(*catalog_, role->id, node);
  for (const ObjectId routine : node.bound.routines) note_source(*catalog_, routine, node);
  for (const bind::Dependency& dependency : node.bound.dependencies) {
    const Relation& input = *catalog_->get<Relation>(dependency.id);
    note_source(*catalog_, input.id, node);
    if (dependency.secure_object.empty() && (dependency.direct || input.kind() == RelationKind::DynamicTable))
      node.inputs.push_back(
          {catalog_->qualified_name(input), input.kind(), dependency.behind_boundary, !dependency.direct});
    if (input.kind() != RelationKind::DynamicTable) continue;
    const NodeRef above = find_input(input);
    if (!above) {
      throw compilation_error(
          errc::kInvalidDynamicTable,
          fmt::format("Dynamic table '{}' is part of a cycle: it depends on itself.", node.name.qualified));
    }
    if (!dependency.behind_boundary && !is_detached(node.table, input)) node.upstream.insert(input.id);
    node.compiled_inputs.emplace_back(input.id, above->compiled);
  }
  // A table that has moved to a cluster may have been given rewrites that need the embedded engine.
  Relation table = node.table;
  if (!is_embedded_) table.dynamic().shape.keep_portable();
  node.compiled = compile(*catalog_, table, node.bound, [&](const Input& input) {
    const NodeRef above = find(input.table);
    // A broken table is still read across a boundary. Its audit columns, if any, are unknown until it is mended.
    if (above && above->error && !input.behind_boundary) throw Error(*above->error);
    return above ? above->compiled : nullptr;
  });
}

NodeRef Graph::add(const Relation& table, const Graph* previous, std::set<ObjectId>& path) {
  if (NodeRef done = find(table.id)) return done;
  if (!path.insert(table.id).second) return nullptr;
  const auto add_input = [&](const Relation& input) { return add(input, previous, path); };
  const auto is_current = [&](const std::shared_ptr<const catalog::AnyObject>& source) {
    const auto found = catalog_->objects().find(catalog::base_of(*source).id);
    return found != catalog_->objects().end() && found->second == source;
  };
  const auto compiles_alike = [&](const std::pair<ObjectId, CompiledRef>& input) {
    const NodeRef above = add_input(*catalog_->get<Relation>(input.first));
    return above && above->compiled == input.second;
  };

  NodeRef result = previous != nullptr ? previous->find(table.id) : nullptr;
  if (!result || result->error || !std::ranges::all_of(result->sources, is_current) ||
      !std::ranges::all_of(result->compiled_inputs, compiles_alike)) {
    Node node{table, name_in(*catalog_, table)};
    if (result) std::tie(node.upstream, node.inputs) = std::tie(result->upstream, result->inputs);
    try {
      fill(node, add_input);
    } catch (const std::exception& fault) {
      const auto* error = dynamic_cast<const Error*>(&fault);
      node.error = error != nullptr ? *error : internal_error(fault.what());
      std::erase_if(node.upstream, [&](ObjectId id) {
        const Relation* input = dynamic_table(*catalog_, id);
        return input == nullptr || !add_input(*input);
      });
    }
    result = std::make_shared<const Node>(std::move(node));
  }
  path.erase(table.id);
  positions_[table.id] = order_.size();
  return order_.emplace_back(std::move(result));
}

NodeRef Graph::find(ObjectId table) const {
  const auto found = positions_.find(table);
  return found == positions_.end() ? nullptr : order_[found->second];
}

NodeRef Graph::trial(const Relation& table) const {
  Node node{table, name_in(*catalog_, table)};
  fill(node, [&](const Relation& input) { return find(input.id); });
  return std::make_shared<const Node>(std::move(node));
}

std::vector<NodeRef> Graph::closure(const std::set<ObjectId>& tables) const {
  std::set<std::size_t> found;
  std::vector<ObjectId> next(tables.begin(), tables.end());
  while (!next.empty()) {
    const std::size_t position = positions_.at(next.back());
    next.pop_back();
    if (found.insert(position).second) std::ranges::copy(order_[position]->upstream, std::back_inserter(next));
  }
  std::vector<NodeRef> nodes;
  nodes.reserve(found.size());
  for (const std::size_t position : found) nodes.push_back(order_[position]);
  return nodes;
}

std::vector<ObjectId> Graph::connected(ObjectId table) const {
  std::set<ObjectId> found{table};
  for (std::size_t before = 0; before != found.size();) {
    before = found.size();
    for (const NodeRef& node : order_) {
      const auto is_found = [&](ObjectId id) { return found.contains(id); };
      if (std::ranges::any_of(node->upstream, is_found)) found.insert(node->table.id);
      if (is_found(node->table.id)) found.insert(node->upstream.begin(), node->upstream.end());
    }
  }
  return {found.begin(), found.end()};
}

std::optional<Duration> Graph::target_lag(ObjectId table) const {
  const auto found = lags_.find(table);
  return found == lags_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace firn::refresh
