#include "storage/ledger.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace firn::storage {
namespace {

/// Drops the versions that were superseded at or before `horizon`.
void trim(std::deque<Version>& versions, Instant horizon, Garbage& garbage) {
  while (versions.size() > 1 && versions[1].committed <= horizon) {
    const Version& old = versions[0];
    const Version& next = versions[1];
    if (next.state.storage != old.state.storage) {
      garbage.tables.insert(old.state.storage);
      garbage.dead_rows.erase(old.state.storage);
    } else if (next.removed > old.removed) {
      garbage.dead_rows[next.state.storage] = next.state.snapshot.complete_through();
    }
    garbage.versions.push_back(old);
    versions.pop_front();
  }
}

Instant retained_since(const catalog::Relation* table, Instant now, const Holds& holds) {
  if (table == nullptr || !table->has_rows()) return now;
  const Instant retained = now - std::chrono::days(table->retention_days);
  const auto hold = holds.find(table->id);
  if (hold == holds.end()) return retained;
  return std::min(retained, std::max(hold->second, now - std::chrono::days(table->max_extension_days)));
}

}  // namespace

void Ledger::restore(catalog::CatalogRef catalog, Instant last_commit, const std::vector<Version>& versions,
                     Stamp last_stamp) {
  const std::scoped_lock lock(mutex_);
  catalog_ = std::move(catalog);
  last_commit_ = earliest_read_point_ = last_commit;
  last_stamp_ = last_stamp;
  page_ids_ = pages_.stored();
  for (const Version& version : versions) tables_[version.table].versions.push_back(version);
  // A version whose constants were amended is stored again, and so may come out of turn.
  for (auto& [table, history] : tables_) std::ranges::stable_sort(history.versions, {}, &Version::committed);
}

catalog::CatalogRef Ledger::catalog() const {
  const std::scoped_lock lock(mutex_);
  return catalog_;
}

ReadPoint Ledger::pinned(Instant time) {
  const auto release = [this, pin = pins_.insert(time)](const void* /*token*/) {
    const std::scoped_lock lock(mutex_);
    pins_.erase(pin);
  };
  return {time, catalog_, std::shared_ptr<const void>(this, release)};
}

ReadPoint Ledger::read_point(const PendingChanges& own, std::map<ObjectId, Version>& versions) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [table, change] : own) versions[table] = compose(table, change);
  return pinned(last_commit_);
}

std::optional<ReadPoint> Ledger::read_point_at(Instant time) {
  const std::scoped_lock lock(mutex_);
  if (time < earliest_read_point_) return std::nullopt;
  return pinned(time);
}

std::shared_ptr<const void> Ledger::pin(Instant time) {
  const std::scoped_lock lock(mutex_);
  return pinned(time).pin;
}

const std::deque<Version>& Ledger::versions_of(ObjectId table) const {
  static const std::deque<Version> kNone;
  const auto history = tables_.find(table);
  return history == tables_.end() ? kNone : history->second.versions;
}

std::shared_ptr<const std::vector<Version>> Ledger::paged_after(const Version& version) const {
  return page_ids_.contains(page_after(version)) ? pages_.read(page_after(version)) : nullptr;
}

std::optional<Version> Ledger::version_at(ObjectId table, Instant time) const {
  const std::scoped_lock lock(mutex_);
  const auto& versions = versions_of(table);
  const auto later = std::ranges::upper_bound(versions, time, {}, &Version::committed);
  if (later == versions.begin()) return std::nullopt;
  if (const auto page = paged_after(*std::prev(later))) {
    const auto inner = std::ranges::upper_bound(*page, time, {}, &Version::committed);
    if (inner != page->begin()) return *std::prev(inner);
  }
  return *std::prev(later);
}

std::optional<Version> Ledger::version_for(ObjectId table, Instant data_timestamp) const {
  const std::scoped_lock lock(mutex_);
  // The versions are not quite in timestamp order: DML on a frozen region may commit between a refresh's data timestamp
  // and its commit.
  const auto is_early = [&](const Version& version) { return version.timestamp() <= data_timestamp; };
  for (const Version& version : std::views::reverse(versions_of(table))) {
    if (!is_early(version)) continue;
    if (const auto page = paged_after(version)) {
      if (const auto inner = std::find_if(page->rbegin(), page->rend(), is_early); inner != page->rend()) return *inner;
    }
    return version;
  }
  return std::nullopt;
}

std::optional<Version> Ledger::version_after(ObjectId table, Instant time) const {
  const std::scoped_lock lock(mutex_);
  const auto& versions = versions_of(table);
  const auto later = std::ranges::upper_bound(versions, time, {}, &Version::committed);
  if (const auto page = later == versions.begin() ? nullptr : paged_after(*std::prev(later))) {
    const auto inner = std::ranges::upper_bound(*page, time, {}, &Version::committed);
    if (inner != page->end()) return *inner;
  }
  return later == versions.end() ? std::nullopt : std::optional(*later);
}

std::vector<Version> Ledger::last_version_per_storage(ObjectId table, Instant from, Instant to) const {
  const std::optional<Version> last = version_at(table, to);
  const std::scoped_lock lock(mutex_);
  const auto& versions = versions_of(table);
  auto each = std::ranges::upper_bound(versions, from, {}, &Version::committed);
  if (each != versions.begin()) --each;
  std::vector<Version> found;
  for (const auto end = std::ranges::upper_bound(versions, to, {}, &Version::committed); each < end; ++each) {
    if (each + 1 == end || each[1].state.storage != each->state.storage) found.push_back(*each);
  }
  // A page lies within one physical table, but the very last version may be in one.
  if (!found.empty() && last && last->committed > found.back().committed) found.back() = *last;
  return found;
}

std::optional<Instant> Ledger::commit_of(std::string_view query_id) const {
  std::unique_lock lock(mutex_);
  for (const auto& [table, history] : tables_) {
    for (const Version& version : history.versions) {
      if (version.was_made_by(query_id)) return version.committed;
    }
  }
  const std::set<PageId> pages = page_ids_;
  lock.unlock();
  for (const PageId& page : std::views::reverse(pages)) {
    if (const std::optional<Instant> committed = pages_.commit_of(page, query_id)) return committed;
  }
  return std::nullopt;
}

Instant Ledger::last_commit() const {
  const std::scoped_lock lock(mutex_);
  return last_commit_;
}

void Ledger::amend(ObjectId table, Constants constants, Instant time) {
  const std::scoped_lock lock(mutex_);
  const auto history = tables_.find(table);
  if (history == tables_.end() || history->second.versions.empty()) return;
  Version& last = history->second.versions.back();
  if (are_same(last.constants, constants)) return;
  if (!last.first_constants) last.first_constants = last.constants;
  last.constants = std::move(constants);
  last.amended_at = time;
}

bool Ledger::has_stream(ObjectId table) const {
  const std::scoped_lock lock(mutex_);
  Holds holds;
  add_streams(holds);
  return holds.contains(table);
}

Stamp Ledger::open_stamp(ObjectId table) {
  const std::scoped_lock lock(mutex_);
  tables_[table].open.insert(++last_stamp_);
  return last_stamp_;
}

void Ledger::abandon_stamp(ObjectId table, Stamp stamp) {
  const std::scoped_lock lock(mutex_);
  tables_[table].open.erase(stamp);
}

Version Ledger::compose(ObjectId table, const PendingChange& change, const Unpublished& earlier) const {
  const History& history = tables_.at(table);
  const auto newest_first = std::views::reverse(earlier.versions);
  const auto unpublished = std::ranges::find(newest_first, table, &Version::table);
  Version version = unpublished != newest_first.end() ? *unpublished
                    : history.versions.empty()        ? Version{table, change.owner}
                                                      : history.versions.back();
  if (change.replaced) version.removed += std::exchange(version.rows, 0);
  version.rows += change.added - change.removed;
  version.added += change.added;
  version.removed += change.removed;
  version.updated += change.updated;
  version.hidden += change.hidden;
  version.data_timestamp = change.data_timestamp;
  version.statements = change.statements;
  version.constants = change.constants;
  version.first_constants.reset();
  if (change.offsets) version.offsets = *change.offsets;
  version.state.storage = change.storage;

  // A transaction's stamps are in the order it took them, which is ascending.
  plan::Snapshot& snapshot = version.state.snapshot;
  snapshot.highest = std::max(snapshot.highest, change.stamps.back());
  snapshot.excluded.clear();
  std::ranges::set_difference(std::ranges::subrange(history.open.begin(), history.open.upper_bound(snapshot.highest)),
                              change.stamps, std::back_inserter(snapshot.excluded));
  std::erase_if(snapshot.excluded,
                [&](Stamp stamp) { return std::ranges::count(earlier.stamps, std::pair(table, stamp)) > 0; });
  return version;
}

plan::TableState Ledger::state_after(ObjectId table, const PendingChange& change) const {
  const std::scoped_lock lock(mutex_);
  return compose(table, change).state;
}

const Version& Ledger::add_version(Unpublished& group, ObjectId table, const PendingChange& change,
                                   Instant time) const {
  const std::scoped_lock lock(mutex_);
  Version& version = group.versions.emplace_back(compose(table, change, group));
  version.committed = time;
  for (Offset& offset : version.offsets) {
    if (offset.committed == Offset::kThisCommit) offset.committed = time;
  }
  for (const Stamp stamp : change.stamps) group.stamps.emplace_back(table, stamp);
  return version;
}

void Ledger::publish(Instant time, Unpublished group, catalog::CatalogRef catalog) {
  const std::scoped_lock lock(mutex_);
  for (Version& version : group.versions) tables_[version.table].versions.push_back(std::move(version));
  for (const auto& [table, stamp] : group.stamps) tables_[table].open.erase(stamp);
  if (catalog != catalog_) earliest_read_point_ = std::max(earliest_read_point_, time);
  catalog_ = std::move(catalog);
  last_commit_ = time;
}

Instant Ledger::advance_horizon(Instant now) {
  const std::scoped_lock lock(mutex_);
  // A commit that is under way will be timed after the last one, and must not be passed.
  const Instant horizon = std::min({now, last_commit_, pins_.empty() ? now : *pins_.begin()});
  earliest_read_point_ = std::max(earliest_read_point_, horizon);
  return horizon;
}

bool Ledger::is_gone(const Version& latest, Instant now) const {
  const bool is_stage = latest.owner != ObjectId{};
  // A refresh stage that its dynamic table no longer uses has a last version with no storage.
  if (is_stage && latest.state.storage == StorageId{}) return true;
  const catalog::Relation* relation =
      catalog_->get_even_if_dropped<catalog::Relation>(is_stage ? latest.owner : latest.table);
  return relation == nullptr || (relation->dropped_on && catalog_->kept_until(*relation) <= now);
}

void Ledger::add_streams(Holds& holds) const {
  for (const auto* stream : catalog_->all<catalog::Relation>()) {
    if (stream->kind() != catalog::RelationKind::Stream) continue;
    const auto& offsets = versions_of(stream->id);
    for (const ObjectId table : stream->stream().base_tables) {
      const Instant offset = offsets.empty() ? stream->stream().start : offsets.back().timestamp();
      Instant& oldest = holds.try_emplace(table, offset).first->second;
      oldest = std::min(oldest, offset);
    }
  }
}

Garbage Ledger::collect(Instant horizon, Instant now, Holds holds) {
  const std::scoped_lock lock(mutex_);
  if (!pins_.empty()) horizon = std::min(horizon, *pins_.begin());
  add_streams(holds);
  Garbage garbage;
  for (auto& [table, history] : tables_) {
    if (history.versions.empty()) continue;
    if (!is_gone(history.versions.back(), now)) {
      const Instant retained = retained_since(catalog_->get_even_if_dropped<catalog::Relation>(table), now, holds);
      trim(history.versions, std::min(horizon, retained), garbage);
      continue;
    }
    if (!history.found_dropped) history.found_dropped = last_commit_;
    if (*history.found_dropped > horizon || !history.open.empty()) continue;
    for (const Version& version : std::exchange(history.versions, {})) {
      if (version.state.storage != StorageId{}) garbage.tables.insert(version.state.storage);
      garbage.versions.push_back(version);
    }
  }
  std::erase_if(tables_, [](const auto& entry) { return entry.second.versions.empty() && entry.second.open.empty(); });
  for (const Version& version : garbage.versions) {
    if (page_ids_.erase(page_after(version)) > 0) garbage.pages.push_back(page_after(version));
  }
  return garbage;
}

std::set<StorageId> Ledger::retired_tables() const {
  const std::scoped_lock lock(mutex_);
  std::set<StorageId> retired;
  for (const auto& [table, history] : tables_) {
    if (history.versions.empty()) continue;
    const Version& latest = history.versions.back();
    const bool is_dropped = !catalog_->objects().contains(latest.owner != ObjectId{} ? latest.owner : table);
    for (const Version& version : history.versions) {
      if (is_dropped || version.state.storage != latest.state.storage) retired.insert(version.state.storage);
    }
  }
  return retired;
}

std::vector<std::vector<Version>> Ledger::stretches_to_page() const {
  constexpr std::ptrdiff_t kVersionsOfPage = 1024;
  // Refreshes and streams mostly read the latest few.
  constexpr std::ptrdiff_t kLatestKept = 256;
  const std::scoped_lock lock(mutex_);
  std::vector<std::vector<Version>> stretches;
  for (const auto& [table, history] : tables_) {
    if (std::ssize(history.versions) < kVersionsOfPage + kLatestKept) continue;
    auto first = history.versions.begin();
    for (auto each = first + 1; each < history.versions.end() - kLatestKept; ++each) {
      if (each->state.storage != first->state.storage || page_ids_.contains(page_after(each[-1]))) first = each;
      if (each - first <= kVersionsOfPage) continue;
      stretches.emplace_back(first, each + 1);
      first = each;
    }
  }
  return stretches;
}

void Ledger::note_page(const std::vector<Version>& stretch) {
  const std::scoped_lock lock(mutex_);
  std::deque<Version>& versions = tables_.at(stretch.front().table).versions;
  const auto inner = std::ranges::upper_bound(versions, stretch.front().committed, {}, &Version::committed);
  versions.erase(inner, inner + std::ssize(stretch) - 2);
  page_ids_.insert(page_after(stretch.front()));
}

}  // namespace firn::storage
