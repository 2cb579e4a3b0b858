#include "execution/stream_state.h"

#include <fmt/format.h>

#include "bind/definition.h"
#include "delta/clock.h"
#include "delta/feed.h"
#include "delta/relational.h"

namespace firn::execution {

using catalog::Relation;
using plan::PlanRef;
using plan::Scan;

Error no_changes(std::string_view reason) {
  return compilation_error(errc::kUnsupported,
                           fmt::format("Change tracking is not supported on this view. {}", reason));
}

std::vector<ObjectId> tables_with_changes(const PlanRef& rows) {
  std::set<ObjectId> tables;
  plan::for_each_node(rows, [&](const PlanRef& node) {
    const auto* scan = node->as<Scan>();
    if (scan != nullptr && scan->state) throw no_changes("It reads a stream, or the past.");
    if (scan != nullptr && !scan->is_of_policy) tables.insert(scan->table);
  });
  try {
    std::ignore = delta::Feed(rows);
  } catch (const delta::NoRule& no_rule) {
    throw no_changes(no_rule.what());
  }
  return {tables.begin(), tables.end()};
}

std::string definitions_under(const catalog::Catalog& catalog, const Relation& source) {
  if (source.kind() != catalog::RelationKind::View) return "";
  const bind::BoundDefinition bound = bind::bind_definition(catalog, source);
  if (!delta::clock_readings(bound.plan).empty()) throw no_changes("It reads the clock. A dynamic table can.");
  std::string mark;
  for (const bind::Dependency& dependency : bound.dependencies) mark += fmt::format("{} ", raw(dependency.id));
  for (const ObjectId id : bound.routines) {
    const auto* function = catalog.get<catalog::Function>(id);
    for (const catalog::Overload& overload :
         function != nullptr ? function->overloads : std::vector<catalog::Overload>{})
      mark += overload.body + ";";
  }
  return mark;
}

StreamState state_of_stream(storage::Store& store, const catalog::Catalog& catalog, const Relation& stream) {
  const std::optional<storage::Version> moved = store.ledger().version_at(stream.id, Instant::max());
  const Instant now = store.now();
  StreamState state{moved ? moved->timestamp() : stream.stream().start, moved.has_value(), Instant::max()};
  if (catalog.get<Relation>(stream.stream().source) == nullptr)
    state.stale_because = "its source was dropped or replaced";
  for (const ObjectId id : stream.stream().base_tables) {
    const auto* table = catalog.get<Relation>(id);
    if (table == nullptr) {
      state.stale_after = now;
      state.stale_because = "its source was dropped or replaced";
      continue;
    }
    const std::optional<storage::Version> unread = store.ledger().version_after(id, state.offset);
    const std::chrono::days kept(std::max(table->retention_days, table->max_extension_days));
    state.stale_after = std::min(state.stale_after, (unread ? unread->committed : now) + kept);
    state.fresh_until = std::min(state.fresh_until, state.offset + kept);
    if (unread && (state.stale_after < now || !store.ledger().version_at(id, state.offset))) {
      state.stale_because = fmt::format("the changes of {} that it had not read have expired",
                                        id == stream.stream().source ? table->name : "a table under its view");
    }
  }
  if (state.stale_after == Instant::max()) state.stale_after = now;
  state.fresh_until = std::min(state.fresh_until, state.stale_after);
  return state;
}

}  // namespace firn::execution
