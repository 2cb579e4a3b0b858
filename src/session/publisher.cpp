#include "session/publisher.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "catalog/governance.h"
#include "plan/build.h"
#include "storage/json.h"
#include "storage/statement.h"

namespace firn::session {
namespace {

constexpr const char* kViewRecord = "lake_view";
/// A column that reads the clock changes without a commit, so the views are also looked at this often.
constexpr std::chrono::seconds kBetweenRounds{5};
constexpr std::chrono::seconds kAfterFailure{10};

/// A table with a policy has no view, since its readers would not apply that.
std::map<engine::PublicName, const catalog::Relation*> tables_to_publish(const catalog::Catalog& catalog) {
  std::map<engine::PublicName, const catalog::Relation*> tables;
  for (const auto* table : catalog.all<catalog::Relation>()) {
    if (table->kind() == catalog::RelationKind::DynamicTable && !table->is_hidden() && !is_protected(catalog, *table))
      tables[{catalog.database_of(*table).name, catalog.schema_of(*table).name, table->name}] = table;
  }
  return tables;
}

}  // namespace

Publisher::Publisher(storage::Store& store, std::function<void(std::string_view)> on_notice)
    : store_(store), lake_(*store.engine().lake()), on_notice_(std::move(on_notice)) {
  for (const View& view : storage::load_all<View>(store.engine(), kViewRecord)) views_[view.name] = view;
}

Publisher::~Publisher() {
  thread_ = {};
  // Nothing outlasts a Firn without a data directory.
  if (!store_.path().empty()) return;
  try {
    for (const auto& [name, view] : views()) withdraw(name, {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the engine reports that its schema is left behind.
  }
}

void Publisher::start() {
  {
    // The lake may have been restored without the views.
    const std::scoped_lock lock(mutex_);
    for (auto& [name, view] : views_) view.contents = 0;
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    for (Instant seen = Instant::min(); !stop.stop_requested();) {
      seen = store_.await_commit(seen, kBetweenRounds, stop);
      publish({stop});
    }
  });
}

void Publisher::publish(const Watch& watch) try {
  const std::scoped_lock one_at_a_time(publishing_);
  const storage::ReadPoint pinned = store_.read_point();
  const auto tables = tables_to_publish(*pinned.catalog);
  const auto now = std::chrono::steady_clock::now();
  std::erase_if(next_attempts_, [&](const auto& entry) { return entry.second <= now; });
  std::string failure;
  const auto attempt = [&](const engine::PublicName& name, const auto& step) {
    try {
      if (!watch.stop.stop_requested()) step();
    } catch (const Error& error) {
      failure = fmt::format("The view {} is not up to date, and will be tried again. {}", lake_.view_name(name),
                            error.what());
      (error.code() == errc::kResource ? next_round_ : next_attempts_[name]) =
          std::chrono::steady_clock::now() + kAfterFailure;
    }
  };
  const auto is_due = [&](const engine::PublicName& name) {
    return next_round_ <= now && !next_attempts_.contains(name);
  };
  for (const auto& [name, view] : views()) {
    // The view of a table that has been given a policy shows what it no longer may, so its removal never waits.
    const auto* table = pinned.catalog->get<catalog::Relation>(view.table);
    const bool is_urgent = table != nullptr && is_protected(*pinned.catalog, *table);
    if (!tables.contains(name) && (is_urgent || is_due(name))) attempt(name, [&] { withdraw(name, watch); });
  }
  for (const auto& entry : tables) {
    if (is_due(entry.first)) attempt(entry.first, [&] { publish_table(entry.first, *entry.second, watch); });
  }
  if (watch.stop.stop_requested()) return;
  const bool is_failing = !next_attempts_.empty() || next_round_ > now;
  if (!std::exchange(is_failing_, is_failing) && !failure.empty() && on_notice_) on_notice_(failure);
} catch (const std::exception& error) {
  if (on_notice_) on_notice_(fmt::format("The lake's views are not up to date. {}", error.what()));
}

void Publisher::publish_table(const engine::PublicName& name, const catalog::Relation& table, const Watch& watch) {
  std::optional<View> old;
  {
    const std::scoped_lock lock(mutex_);
    if (views_.contains(name)) old = views_.at(name);
  }
  const std::optional<storage::Version> version = store_.ledger().version_at(table.id, Instant::max());
  if (old && (!version || old->table != table.id)) {
    if (!version) return withdraw(name, watch);
    old->contents = 0;
  }
  if (!version) return;
  std::string description = fmt::format("{} {}", raw(table.id), version->committed.time_since_epoch().count());
  if (version->first_constants) description += std::to_string(version->amended_at.time_since_epoch().count());
  std::vector<std::string> columns;
  for (const catalog::Field& field : table.fields)
    description += fmt::format(" {} {} {}", raw(field.id), columns.emplace_back(field.name), to_string(field.type));
  const View view{name, table.id, version->committed, stable_hash(description)};
  if (old && old->contents == view.contents) return;

  // The view is recorded before it is made, so that no crash can leave one that Firn does not know of.
  if (!old) {
    note(name, View{name, table.id, version->committed});
    store_.store_backlog();
  }
  const plan::PlanRef rows = storage::stored_rows(storage::Target::of(table).layout, *version);
  try {
    lake_.publish(name, plan::keep(rows, {rows->columns.begin(), rows->columns.end() - 1}), columns, watch);
  } catch (const Error& error) {
    // A view that the catalog has refused must not hold on to a version.
    if (!old && error.code() != errc::kResource && error.code() != errc::kCancelled) note(name, std::nullopt);
    throw;
  }
  note(name, view);
}

void Publisher::withdraw(const engine::PublicName& name, const Watch& watch) {
  lake_.withdraw(name, watch);
  note(name, std::nullopt);
}

void Publisher::note(const engine::PublicName& name, const std::optional<View>& view) {
  store_.add_to_backlog({{kViewRecord, stored_text(name), view ? std::optional(stored_text(*view)) : std::nullopt}});
  const std::scoped_lock lock(mutex_);
  views_.erase(name);
  if (view) views_[name] = *view;
}

std::map<engine::PublicName, Publisher::View> Publisher::views() const {
  const std::scoped_lock lock(mutex_);
  return views_;
}

void Publisher::add_holds(storage::Holds& holds) const {
  for (const auto& [name, view] : views()) {
    Instant& oldest = holds.try_emplace(view.table, view.committed).first->second;
    oldest = std::min(oldest, view.committed);
  }
}

}  // namespace firn::session
