#include "refresh/explain/prediction.h"

#include <algorithm>

#include "base/error.h"
#include "catalog/columns.h"
#include "refresh/explain/disclosure.h"
#include "refresh/refresh.h"

namespace firn::refresh {
namespace {

/// Returns the action of a refresh that has changes to read.
RefreshAction usual_action(const Node& node) {
  if (node.table.is_custom_incremental()) return RefreshAction::CustomIncremental;
  return node.table.dynamic().mode == catalog::RefreshMode::Full ? RefreshAction::Full : RefreshAction::Incremental;
}

/// Decides the refreshes of one wave, upstream first.
class DryRun {
 public:
  DryRun(storage::Store& store, Journal& journal, GraphRef graph, const catalog::Access& reader, bool caught_up)
      : store_(store),
        journal_(journal),
        graph_(std::move(graph)),
        read_point_(store.read_point()),
        reader_(reader),
        caught_up_(caught_up) {
    read_point_.time = store.now();
    read_point_.catalog = graph_->catalog();
  }

  const RefreshRecord& add(ObjectId table) {
    const NodeRef node = graph_->find(table);
    RefreshRecord& record = records_[node->table.id] = {.table = node->table.id};
    if (any_upstream(*node, [](const RefreshRecord& input) { return !input.message.empty(); })) {
      record.message = "An upstream dynamic table would fail to refresh.";
      return record;
    }
    try {
      warehouse_for(*node, *graph_->catalog(), false);
      decide(node, record);
      adopt_new_columns(*node);
    } catch (const Error& cause) {
      const Error error = node->bound.redaction.apply(cause);
      record.error_number = error.code().number;
      record.message = error.what();
    }
    return record;
  }

 private:
  template <class Test>
  [[nodiscard]] bool any_upstream(const Node& node, const Test& test) const {
    return std::ranges::any_of(node.upstream, [&](ObjectId input) { return test(records_.at(input)); });
  }

  void decide(const NodeRef& node, RefreshRecord& record) {
    try {
      const auto refresh = decide_refresh(store_, journal_, {graph_, node, read_point_}, record);
      warehouse_for(*node, *graph_->catalog(), refresh->initializes());
      if (caught_up_ && !refresh->initializes() && node->plan().clock_readings.empty())
        record.action = RefreshAction::NoData;
    } catch (const Error& error) {
      // An upstream table that has no rows yet gets them earlier in the wave.
      const auto is_new = [&](const RefreshRecord& input) { return !journal_.progress(input.table); };
      if (error.code() != errc::kNotInitialized || !any_upstream(*node, is_new)) throw;
      record.action = usual_action(*node);
      if (record.action != RefreshAction::Incremental || !journal_.progress(record.table)) return;
      record.action = RefreshAction::Reinitialize;
      record.reinit_reason = "The query reads a dynamic table that is new.";
    }
    // Only running an upstream refresh would tell whether it changes any row, so it is taken to.
    const auto has_data = [](const RefreshRecord& input) { return input.action != RefreshAction::NoData; };
    // NO_DATA would tell a secure view's reader when the rows that it hides change.
    const bool may_have_data = any_upstream(*node, has_data) || !may_see_plan(reader_, *graph_->catalog(), *node);
    if (record.action == RefreshAction::NoData && may_have_data) record.action = usual_action(*node);
  }

  /// A refresh gives its table the columns that the query has now, and the tables downstream are planned with those.
  void adopt_new_columns(const Node& node) {
    std::vector<catalog::Field> fields = node.plan().fields;
    const auto is_same = [](const catalog::Field& a, const catalog::Field& b) {
      return a.id == b.id && a.name == b.name && a.type == b.type;
    };
    if (std::ranges::equal(fields, node.table.fields, is_same)) return;
    for (catalog::Field& field : fields) {
      if (catalog::find_field(node.table.fields, field.id) == nullptr) field.added_on = read_point_.time;
    }
    catalog::Relation table = node.table;
    catalog::set_fields(table, std::move(fields));
    const auto edited = std::make_shared<catalog::Catalog>(*graph_->catalog());
    edited->put(std::move(table));
    graph_ = std::make_shared<const Graph>(edited, graph_.get());
    read_point_.catalog = edited;
  }

  storage::Store& store_;
  Journal& journal_;
  GraphRef graph_;
  storage::ReadPoint read_point_;
  const catalog::Access& reader_;
  bool caught_up_;
  std::map<ObjectId, RefreshRecord> records_;
};

}  // namespace

Prediction predict_refresh(storage::Store& store, Journal& journal, const GraphRef& graph, ObjectId table,
                           const catalog::Access& reader, bool caught_up) {
  DryRun wave(store, journal, graph, reader, caught_up);
  RefreshRecord record;
  for (const NodeRef& node : graph->closure({table})) record = wave.add(node->table.id);
  if (!record.message.empty()) return {.failure = message_for(reader, *graph, record)};
  const catalog::DynamicSettings& settings = graph->find(table)->table.dynamic();
  return {settings.mode, settings.mode_reason, record.action, record.reinit_reason};
}

}  // namespace firn::refresh
