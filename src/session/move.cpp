#include "session/move.h"

#include <fmt/core.h>

#include "plan/traverse.h"
#include "refresh/history/journal.h"
#include "runtime/open.h"

namespace firn::session {
namespace {

void require_refreshable_on_cluster(Instance& instance) {
  std::string obstacles;
  for (const refresh::NodeRef& node : instance.dynamic_tables().graph()->nodes()) {
    try {
      if (!node->compiled) continue;
      const auto recurses = [](const plan::Plan& part) { return part.as<plan::Recursive>() != nullptr; };
      if (!node->compiled->stages.empty() && any_node(node->compiled->stored, recurses))
        throw Error(errc::kUnsupported, "A recursive CTE needs REFRESH_MODE = FULL on a cluster.");
      runtime::check_for_cluster(instance.store().engine(), node->compiled->stored);
    } catch (const Error& error) {
      obstacles += fmt::format("\n  {}: {}", node->name.qualified, error.what());
    }
  }
  if (!obstacles.empty())
    throw Error(
        errc::kUnsupported,
        "The directory was not moved, since the cluster could not refresh these tables. Change or drop them first." +
            obstacles);
}

/// The physical tables of a directory, and what must be stored with their move.
struct Contents {
  std::map<StorageId, engine::Layout> tables;
  std::vector<engine::Record> records;
  std::int64_t named_tables = 0;
};

/// Adds a dynamic table's hidden columns and stages. Where their types are not known, as for a dropped or broken table,
/// they stay behind, and the table reinitializes at its next refresh.
void add_refresh_state(Instance& instance, const catalog::Relation& table, Contents& contents) {
  const refresh::ProgressRef progress = instance.dynamic_tables().progress(table.id);
  if (!progress || table.is_custom_incremental()) return;
  const refresh::NodeRef node = instance.dynamic_tables().graph()->find(table.id);
  if (!node || !node->compiled || node->compiled->plan_hash != progress->plan_hash) {
    refresh::Progress forgotten = *progress;
    forgotten.plan_hash = 0;
    contents.records.push_back(to_record(forgotten));
    return;
  }
  const delta::Stages& stages = node->compiled->stages;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const ObjectId holder = i + 1 == stages.size() ? table.id : progress->stages.at(i);
    engine::Layout& layout =
        contents.tables[instance.store().ledger().version_at(holder, Instant::max()).value().state.storage];
    for (const engine::StoredField& field : refresh::stage_layout(stages[i])) {
      if (std::ranges::count(layout, field.id, &engine::StoredField::id) == 0) layout.push_back(field);
    }
  }
}

Contents contents_of(Instance& instance) {
  const catalog::CatalogRef catalog = instance.store().catalog();
  Contents contents;
  for (const auto* objects : {&catalog->objects(), &catalog->dropped()}) {
    for (const auto& [id, object] : *objects) {
      const auto* table = std::get_if<catalog::Relation>(object.get());
      if (table == nullptr || !table->has_rows()) continue;
      engine::Layout layout = storage::Target::of(*table).layout;
      if (table->row_timestamp) layout.push_back({table->commit_time_field(), Type::timestamp_ltz()});
      for (const storage::Version& version :
           instance.store().ledger().last_version_per_storage(id, Instant::min(), Instant::max()))
        contents.tables[version.state.storage] = layout;
      if (table->kind() == catalog::RelationKind::DynamicTable) add_refresh_state(instance, *table, contents);
      if (!table->dropped_on && !table->is_hidden()) ++contents.named_tables;
    }
  }
  return contents;
}

}  // namespace

std::int64_t move_to_cluster(InstanceOptions options, const Watch& watch) {
  const std::string address = std::exchange(options.engine, "");
  options.schedule = false;
  std::int64_t count = 0;
  {
    Instance embedded(options);
    storage::Store& store = embedded.store();
    if (!store.engine().is_at(engine::kEmbedded))
      throw Error(errc::kInvalidOperation,
                  fmt::format("The data directory '{}' is on a cluster already.", store.path().string()));
    require_refreshable_on_cluster(embedded);
    embedded.flush();
    const Contents contents = contents_of(embedded);
    runtime::move_to_cluster(store.engine(), {.address = address, .stages = store.stage_folders().root()},
                             contents.tables, contents.records, watch);
    count = contents.named_tables;
  }
  // Opening it frees the rows that have moved, and publishes the dynamic tables.
  Instance moved(options);
  moved.store().engine().checkpoint(watch);
  moved.publish(watch);
  return count;
}

}  // namespace firn::session
