#include "execution/past.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "bind/definition.h"
#include "bind/from/former_fields.h"
#include "delta/clock.h"
#include "delta/relational.h"
#include "execution/stream_state.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "refresh/reading.h"

namespace firn::execution {

using catalog::Relation;
using plan::PlanRef;
using plan::Scan;

namespace {

/// Replaces each scan that reads the present, except those of policies.
template <class Replace>
PlanRef map_scans(const PlanRef& rows, const Replace& replace) {
  return plan::Rewriter([&](const PlanRef& node) {
    const auto* scan = node->as<Scan>();
    return scan == nullptr || scan->state || scan->is_of_policy ? node : replace(node, scan->table);
  })(rows);
}

}  // namespace

Instant StatementPast::end_of(std::string_view query_id, bool before) const {
  if (const auto committed = state_.services.store.ledger().commit_of(query_id))
    return *committed - Duration(before ? 1 : 0);
  if (const auto ended = state_.history->end_of(query_id)) return *ended;
  throw Error(errc::kNoSuchStatement, fmt::format("Statement {} not found", query_id));
}

Instant StatementPast::offset_of(const Relation& stream) const {
  const StreamState state = state_of_stream(state_.services.store, statement_.catalog(), stream);
  if (!state.stale_because.empty()) throw bind::stale_stream(stream, state.stale_because);
  return state.offset;
}

storage::Version StatementPast::version_at(ObjectId table, bind::Moment moment) {
  const Relation& relation = *statement_.catalog().get_even_if_dropped<Relation>(table);
  if (!moment.held && moment.time > now()) {
    throw Error(errc::kFutureData, fmt::format("Future data is not yet available for table {}.", relation.name));
  }
  statement_.pin(moment.time);
  const bool retained = moment.held || moment.time >= now() - std::chrono::days(relation.retention_days);
  if (auto version = state_.services.store.ledger().version_at(table, moment.time); version && retained) {
    if (version->first_constants && moment.time < version->amended_at) version->constants = *version->first_constants;
    return *std::move(version);
  }
  throw Error(errc::kHistoryExpired,
              fmt::format("Time travel data is not available for table {}. The requested time is either beyond the "
                          "allowed time travel period or before the object creation time.",
                          relation.name));
}

PlanRef StatementPast::rows_at(const PlanRef& rows, bind::Moment moment) {
  return map_scans(bind::with_former_fields(statement_.catalog(), rows, bind::Unconvertible::Fails),
                   [&](const PlanRef& scan, ObjectId table) { return scan_of(scan, version_at(table, moment)); });
}

PlanRef StatementPast::between(const PlanRef& rows, bind::Moment from, bind::Moment to, Rows wanted) {
  std::map<ObjectId, std::pair<storage::Version, storage::Version>> ends;
  for (const ObjectId table : tables_with_changes(rows)) ends[table] = {version_at(table, from), version_at(table, to)};
  // A stream reads an old value that cannot be converted as NULL, since a stream that failed could never be consumed.
  // The old rows that it gives are deletes, which their row ids identify.
  const bool is_lenient = wanted == Rows::Net && from.held;
  const PlanRef any_version = bind::with_former_fields(
      statement_.catalog(), rows, is_lenient ? bind::Unconvertible::IsNull : bind::Unconvertible::Fails);
  const auto feed_at = [&](bool end) {
    return delta::Feed(map_scans(any_version, [&](const PlanRef& scan, ObjectId table) {
      return plan::scan_knowing(scan, (end ? ends.at(table).second : ends.at(table).first).constants);
    }));
  };
  const auto ends_of = [&](const Scan& scan) {
    if (!scan.is_of_policy) return ends.at(scan.table);
    const storage::Version present = version_at(scan.table, {now()});
    return std::pair(present, present);
  };
  const delta::Feed feed = feed_at(true);
  const delta::Interval interval{[&](const Scan& scan) {
    const auto [first, last] = ends_of(scan);
    return refresh::span_between(first, last);
  }};
  if (wanted == Rows::All) return feed.all_rows(interval);
  if (wanted == Rows::Net) {
    const bool same_constants = std::ranges::all_of(ends, [](const auto& each) {
      return storage::are_same(each.second.first.constants, each.second.second.constants);
    });
    return same_constants ? feed.net_changes(interval) : feed.changes_since(feed_at(false), interval);
  }
  try {
    return feed.appended_rows(interval, [&](const Scan& scan) {
      const auto [first, last] = ends_of(scan);
      std::vector<plan::TableState> states;
      for (const auto& version :
           state_.services.store.ledger().last_version_per_storage(scan.table, first.committed, last.committed))
        states.push_back(version.state);
      return states;
    });
  } catch (const delta::NoRule& no_rule) {
    throw no_changes(no_rule.what());
  }
}

PlanRef StatementPast::changes(const PlanRef& rows, bind::Moment from, bind::Moment to, bool append_only) {
  to.held = to.held || (from.held && to.time <= now());
  return between(rows, from, to, append_only ? Rows::Appended : Rows::Net);
}

PlanRef StatementPast::unread_changes(const PlanRef& rows, const Relation& stream) {
  storage::Store& store = state_.services.store;
  storage::Transaction& transaction = statement_.transaction();
  if (use_ == StreamUse::Consume) {
    // The offset is read after the lock, so two consumers never get the same rows.
    transaction.lock(stream.id, storage::LockMode::Exclusive,
                     std::chrono::seconds(state_.parameters.lock_timeout_seconds), statement_.watch());
  }
  statement_.pin(Instant::min());
  const StreamState state = state_of_stream(store, statement_.catalog(), stream);
  if (!state.stale_because.empty()) throw bind::stale_stream(stream, state.stale_because);
  const catalog::Catalog& catalog = statement_.catalog();
  if (definitions_under(catalog, *catalog.get<Relation>(stream.stream().source)) != stream.stream().definitions) {
    throw bind::stale_stream(stream, "a table, view or function under its view was replaced");
  }
  const Instant end = std::max(state.offset, transaction.start());
  const bool initial = stream.stream().show_initial_rows && !state.consumed;
  const auto has_changed = [&](ObjectId table) {
    return store.ledger().version_after(table, state.offset).has_value();
  };
  if (use_ == StreamUse::Consume && (initial || std::ranges::any_of(stream.stream().base_tables, has_changed))) {
    statement_.move_offset(stream, end);
  }
  const Rows wanted = stream.stream().append_only ? Rows::Appended : Rows::Net;
  const bind::Moment from{state.offset, true};
  if (!initial) return between(rows, from, {end, true}, wanted);
  if (wanted == Rows::Net) return between(rows, from, {end, true}, Rows::All);
  const PlanRef first = between(rows, from, from, Rows::All);
  return plan::union_all({first, between(rows, from, {end, true}, wanted)}, first->columns);
}

}  // namespace firn::execution
