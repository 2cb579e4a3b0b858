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
  explicit PipelineGraph(const SessionState& state)
      : services_(state.services),
        tables_(services_.dynamic_tables.graph()),
        catalog_(*tables_->catalog()),
        names_(state.names(catalog_, "SELECT")) {
    using namespace catalog;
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
    if (relation == nullptr || relation->is_hidden() || !names_.sees(*relation)) return false;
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

  /// Returns null unless the name means a relation in the definition of `holder`.
  [[nodiscard]] const catalog::Relation* find(const catalog::Object& holder, const sql::Name& name) const {
    try {
      return bind::Names::inside(catalog_, holder).find_relation(name);
    } catch (const Error&) {
      return nullptr;
    }
  }
  void link_mentions(const catalog::Object& holder, const std::string& script) {
    const sql::Mentions mentions = sql::mentions_in(script);
    for (const sql::Name& name : mentions.read) link_input(holder.id, find(holder, name));
    for (const sql::Name& name : mentions.written) link_output(holder.id, find(holder, name));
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
      if (!input.through_view && find(table, sql::parse_name(input.name)) == nullptr)
        nodes_[table.id].dropped.insert(input.name);
    }
  }

  void link_view(const catalog::Relation& view) {
    if (view.is_secure() && !names_.access().owns(view)) return;
    try {
      link_dependencies(view.id, bind::bind_definition(catalog_, view).dependencies);
    } catch (const Error& error) {
      link_mentions(view, view.definition().query);
      if (error.code().number == errc::kNoSuchObject.number)
        nodes_[view.id].problem = "It reads something that no longer exists.";
    }
  }

  void link_stream(const catalog::Relation& stream) {
    link_input(stream.id, catalog_.get<catalog::Relation>(stream.stream().source));
    const std::string stale_because = state_of_stream(services_.store, catalog_, stream).stale_because;
    if (!stale_because.empty()) nodes_[stream.id].problem = "It is stale. " + stale_because;
  }

  /// Keeps a table joined to the dynamic tables above it, where the role cannot see into the views between them.
  void link_through_hidden_views(const refresh::Node& node) {
    if (!nodes_.contains(node.table.id) || !may_monitor(node.table)) return;
    for (const bind::Dependency& each : node.bound.dependencies) {
      if (!each.direct && each.secure_object.empty() && tables_->find(each.id) && !reaches(node.table.id, each.id))
        link_input(node.table.id, catalog_.get<catalog::Relation>(each.id));
    }
  }
  [[nodiscard]] bool reaches(ObjectId reader, ObjectId input) const {
    std::set<ObjectId> seen;
    for (std::vector<ObjectId> next{reader}; !next.empty();) {
      const Node& node = nodes_.at(next.back());
      next.pop_back();
      if (node.inputs.contains(input)) return true;
      std::ranges::copy_if(node.inputs, std::back_inserter(next), [&](ObjectId id) { return seen.insert(id).second; });
    }
    return false;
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
  refresh::GraphRef tables_;
  const catalog::Catalog& catalog_;
  bind::Names names_;
  std::map<ObjectId, Node> nodes_;
};

}  // namespace

bind::TableFunction pipeline_graph_function(const SessionState& state) {
  return {{}, [&state](const Row& /*args*/) { return PipelineGraph(state).table(); }};
}

}  // namespace firn::introspection
