#include "introspection/health/pipeline_graph.h"

#include <algorithm>
#include <set>

#include "base/overloaded.h"
#include "catalog/governance.h"
#include "catalog/sources.h"
#include "execution/stream_state.h"
#include "introspection/monitoring.h"
#include "sql/mentions.h"
#include "sql/parser.h"
#include "types/json.h"

namespace firn::introspection {

using namespace execution;

namespace {

/// The dynamic tables, streams and jobs that a role sees, and the tables and views that they read or write.
class PipelineGraph {
 public:
  PipelineGraph(const SessionState& state, ViewInputs& views)
      : services_(state.services),
        views_(views),
        tables_(services_.dynamic_tables.graph()),
        catalog_(*tables_->catalog()),
        names_(state.names(catalog_, "SELECT")) {
    using namespace catalog;
    for (const auto& [id, object] : catalog_.dropped()) {
      if (const auto* relation = std::get_if<Relation>(object.get()))
        dropped_[{relation->parent, relation->name}] = relation;
    }
    for (const auto& [id, object] : catalog_.objects()) {
      if (!names_.sees(base_of(*object))) continue;
      std::visit(
          Overloaded{[&](const Relation& relation) {
                       if (relation.kind() == RelationKind::DynamicTable || relation.kind() == RelationKind::Stream)
                         add(&relation);
                     },
                     [&](const AnyOf<Task, Alert, Pipe, Source, Sink> auto& job) {
                       if (!may_monitor(job)) return;
                       nodes_[job.id];
                       link_job(job);
                     },
                     [](const auto& /*other*/) {}},
          *object);
    }
    for (const refresh::NodeRef& node : tables_->nodes()) link_through_hidden_views(*node);
  }

  [[nodiscard]] bind::Table table() const {
    Listing rows("KIND NAME DATABASE_NAME SCHEMA_NAME QUALIFIED_NAME INPUTS:array ROWS_CHANGED:number PROBLEM");
    for (const auto& [id, node] : nodes_) {
      std::vector<std::string> inputs;
      for (const ObjectId input : node.inputs)
        inputs.push_back(input_json(kind_name(input), catalog_.qualified_name(object(input))));
      for (const std::string& name : node.dropped) inputs.push_back(input_json("DROPPED", name));
      rows.add(name_cells(refresh::name_in(catalog_, object(id))), {{"KIND", kind_name(id)},
                                                                    {"INPUTS", json::array(inputs)},
                                                                    {"ROWS_CHANGED", rows_changed(id)},
                                                                    {"PROBLEM", unless_empty(node.problem)}});
    }
    return rows.take();
  }

 private:
  struct Node {
    std::set<ObjectId> inputs;
    /// The names of the inputs that no longer exist.
    std::set<std::string> dropped;
    std::string problem;
  };

  static std::string input_json(std::string_view kind, const std::string& name) {
    return json::object({{"kind", json::string(kind)}, {"name", json::string(name)}});
  }
  [[nodiscard]] const catalog::Object& object(ObjectId id) const { return base_of(*catalog_.objects().at(id)); }
  [[nodiscard]] std::string_view kind_name(ObjectId id) const { return keyword_of(*catalog_.objects().at(id)); }
  [[nodiscard]] bool may_monitor(const catalog::Object& object) const {
    return names_.access().allows(object, "MONITOR") || names_.access().has_role(catalog::kAccountAdmin);
  }

  /// Returns a count that only grows: of the rows that a table has had written or deleted, or that a job has moved.
  [[nodiscard]] std::optional<std::int64_t> rows_changed(ObjectId id) const {
    const auto* table = catalog_.get<catalog::Relation>(id);
    if (table == nullptr) return services_.jobs.status_of(id).rows;
    if (!table->has_rows() || hides_size(names_.access(), catalog_, *table)) return std::nullopt;
    const auto version = services_.store.ledger().version_at(id, Instant::max());
    return version ? version->added + version->removed - version->updated - version->hidden : 0;
  }

  /// Adds a relation and all above it. Returns false if there is none, or the role does not see it.
  bool add(const catalog::Relation* relation) {
    if (relation == nullptr || relation->dropped_on || relation->is_hidden() || !names_.sees(*relation)) return false;
    if (!nodes_.try_emplace(relation->id).second) return true;
    if (relation->kind() == catalog::RelationKind::DynamicTable) link_dynamic_table(*relation);
    if (relation->kind() == catalog::RelationKind::View) link_view(*relation);
    if (relation->kind() == catalog::RelationKind::Stream) link_stream(*relation);
    return true;
  }
  void link_input(ObjectId reader, const catalog::Relation* input) {
    if (add(input)) nodes_[reader].inputs.insert(input->id);
  }
  void link_output(ObjectId job, const catalog::Relation* output) {
    if (!add(output)) return;
    nodes_[output->id].inputs.insert(job);
    // A MERGE also reads its target, which would draw a loop.
    nodes_[job].inputs.erase(output->id);
  }

  /// Returns the relation that has the name in the definition of `holder`, or else the last that had it, or else null.
  [[nodiscard]] const catalog::Relation* find(const catalog::Object& holder, std::vector<std::string> parts) const {
    if (parts.size() == 1) parts.insert(parts.begin(), catalog_.schema_of(holder).name);
    if (parts.size() == 2) parts.insert(parts.begin(), catalog_.database_of(holder).name);
    const auto* database = catalog_.find<catalog::Database>({}, parts[0]);
    const auto* schema = database != nullptr ? catalog_.find<catalog::Schema>(database->id, parts[1]) : nullptr;
    if (schema == nullptr) return nullptr;
    if (const auto* relation = catalog_.find_relation(schema->id, parts[2])) return relation;
    const auto dropped = dropped_.find({schema->id, parts[2]});
    return dropped == dropped_.end() ? nullptr : dropped->second;
  }
  void note_if_dropped(ObjectId user, const catalog::Relation* relation, bool is_input) {
    if (relation == nullptr || !relation->dropped_on) return;
    const bool is_named = names_.sees(*relation) && catalog_.get<catalog::Schema>(relation->parent) != nullptr;
    const std::string name = is_named ? catalog_.qualified_name(*relation) : "A table that it uses";
    nodes_[user].problem = name + " has been dropped.";
    if (is_input && is_named) nodes_[user].dropped.insert(name);
  }
  void link_mentions(const catalog::Object& holder, const std::string& script) {
    const sql::Mentions mentions = sql::mentions_in(script);
    for (const sql::Name& name : mentions.read) {
      const catalog::Relation* input = find(holder, name.parts);
      if (!mentions.creates_tables) note_if_dropped(holder.id, input, true);
      link_input(holder.id, input);
    }
    for (const sql::Name& name : mentions.written) {
      const catalog::Relation* output = find(holder, name.parts);
      if (!mentions.creates_tables) note_if_dropped(holder.id, output, false);
      link_output(holder.id, output);
    }
  }
  void link_dependencies(ObjectId reader, const std::vector<bind::Dependency>& dependencies) {
    for (const bind::Dependency& each : dependencies) {
      if (each.direct && each.secure_object.empty()) link_input(reader, catalog_.get<catalog::Relation>(each.id));
    }
  }

  void link_dynamic_table(const catalog::Relation& table) {
    const refresh::NodeRef node = tables_->find(table.id);
    if (!node || !may_monitor(table)) return;
    if (!node->error) return link_dependencies(table.id, node->bound.dependencies);
    // The query no longer binds, so only the names that it last read are known.
    link_mentions(table, table.definition().query);
    for (const refresh::GraphInput& input : node->inputs) {
      if (!input.through_view && find(table, sql::parse_name(input.name).parts) == nullptr)
        nodes_[table.id].dropped.insert(input.name);
    }
  }

  void link_view(const catalog::Relation& view) {
    if (view.is_secure() && !names_.access().owns(view)) return;
    if (const auto inputs = views_.of(tables_->catalog(), view)) return link_dependencies(view.id, *inputs);
    link_mentions(view, view.definition().query);
  }

  void link_stream(const catalog::Relation& stream) {
    link_input(stream.id, catalog_.get<catalog::Relation>(stream.stream().source));
    const std::string stale_because = state_of_stream(services_.store, catalog_, stream).stale_because;
    if (!stale_because.empty()) nodes_[stream.id].problem = "It is stale. " + stale_because;
    note_if_dropped(stream.id, catalog_.get_even_if_dropped<catalog::Relation>(stream.stream().source), true);
  }

  /// Keeps a table joined to the dynamic tables above it, where the role cannot see into the views between them.
  void link_through_hidden_views(const refresh::Node& node) {
    if (!nodes_.contains(node.table.id) || !may_monitor(node.table)) return;
    const auto is_behind_view = [&](const bind::Dependency& each) {
      return !each.direct && each.secure_object.empty() && tables_->find(each.id);
    };
    if (std::ranges::none_of(node.bound.dependencies, is_behind_view)) return;
    const std::set<ObjectId> linked = inputs_through_views(node.table.id);
    for (const bind::Dependency& each : node.bound.dependencies) {
      if (is_behind_view(each) && !linked.contains(each.id))
        link_input(node.table.id, catalog_.get<catalog::Relation>(each.id));
    }
  }
  [[nodiscard]] std::set<ObjectId> inputs_through_views(ObjectId reader) const {
    std::set<ObjectId> seen;
    for (std::vector<ObjectId> next{reader}; !next.empty();) {
      const Node& node = nodes_.at(next.back());
      next.pop_back();
      std::ranges::copy_if(node.inputs, std::back_inserter(next),
                           [&](ObjectId id) { return seen.insert(id).second && kind_name(id) == "VIEW"; });
    }
    return seen;
  }

  void link_job(const catalog::Task& task) {
    std::vector<ObjectId> before = task.after;
    before.push_back(task.finalizes);
    for (const ObjectId id : before) {
      const auto* other = catalog_.get<catalog::Task>(id);
      if (other != nullptr && names_.sees(*other) && may_monitor(*other))
        nodes_[task.id].inputs.insert(nodes_.try_emplace(id).first->first);
    }
    // What a procedure does is known only from the task's runs.
    const tasks::JobStatus status = services_.jobs.status_of(task.id);
    for (const ObjectId id : status.read) link_input(task.id, catalog_.get<catalog::Relation>(id));
    link_mentions(task, task.condition + "\n;" + task.statement);
    for (const ObjectId id : status.written) link_output(task.id, catalog_.get<catalog::Relation>(id));
  }
  void link_job(const catalog::Alert& alert) { link_mentions(alert, alert.condition + "\n;" + alert.action); }
  void link_job(const catalog::Pipe& pipe) { link_mentions(pipe, pipe.definition); }
  void link_job(const catalog::Source& source) {
    for (const catalog::SourceTable& each : source.tables)
      link_output(source.id, catalog_.get<catalog::Relation>(each.id));
  }
  void link_job(const catalog::Sink& sink) { link_input(sink.id, resolve<catalog::Relation>(catalog_, sink.table)); }

  const Services& services_;
  ViewInputs& views_;
  refresh::GraphRef tables_;
  const catalog::Catalog& catalog_;
  bind::Names names_;
  std::map<std::pair<ObjectId, std::string>, const catalog::Relation*> dropped_;
  std::map<ObjectId, Node> nodes_;
};

}  // namespace

std::optional<std::vector<bind::Dependency>> ViewInputs::of(const catalog::CatalogRef& catalog,
                                                            const catalog::Relation& view) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(catalog_, catalog) != catalog) known_.clear();
  const auto [entry, is_new] = known_.try_emplace(view.id);
  try {
    if (is_new) entry->second = bind::bind_definition(*catalog, view).dependencies;
  } catch (const Error&) {
    return std::nullopt;
  }
  return entry->second;
}

bind::TableFunction pipeline_graph_function(const SessionState& state, ViewInputs& views) {
  return {{}, [&state, &views](const Row& /*args*/) { return PipelineGraph(state, views).table(); }};
}

}  // namespace firn::introspection
