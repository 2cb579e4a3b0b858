#include "refresh/custom_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "bind/definition.h"
#include "bind/from/former_fields.h"
#include "delta/clock.h"
#include "delta/feed.h"
#include "delta/relational.h"
#include "refresh/reading.h"

namespace firn::refresh {

using namespace plan;

namespace {

/// Runs `read` on the feed of a source's rows, and turns a lack of rules into the user's error.
template <class Read>
PlanRef from_feed(const PlanRef& rows, const catalog::Relation& source, const Read& read) {
  try {
    if (!delta::clock_readings(rows).empty()) throw delta::NoRule("It reads the clock. A dynamic table can.");
    return read(delta::Feed(rows));
  } catch (const delta::NoRule& no_rule) {
    throw compilation_error(errc::kUnsupported,
                            fmt::format("Change tracking is not supported on the view '{}'.{}", source.name,
                                        source.is_secure() ? "" : fmt::format(" {}", no_rule.what())));
  }
}

/// Returns the columns of the source's PRIMARY KEY ... RELY among those of its changes, or none if it has no such key.
Columns relied_key(const catalog::Relation& source, const PlanRef& changes) {
  Columns columns;
  for (const catalog::Key& key : source.keys) {
    if (key.kind != catalog::Key::Kind::Primary || !key.rely) continue;
    for (const FieldId field : key.fields) {
      columns.push_back(
          changes->columns.at(std::ranges::find(source.fields, field, &catalog::Field::id) - source.fields.begin()));
    }
  }
  return columns;
}

/// Identifies rows by their key: a delete and an insert of the same values cancel, and of the same key are an update.
PlanRef netted_by_key(const PlanRef& changes, const Columns& key) {
  const Columns metadata = last_columns(changes, 3);
  const Columns values(changes->columns.begin(), changes->columns.end() - std::ssize(metadata));
  // Copies of one row are numbered, so that each delete cancels only one insert.
  const PlanRef numbered = number_rows(changes, merge(values, {metadata[0]}));
  const PlanRef paired = window(numbered, merge(values, {numbered->columns.back()}), {{count_rows(), {}, Frame{}}});
  const PlanRef net = filter(paired, compare(Function::Equal, ref(paired->columns.back()), integer(1)));
  const PlanRef keyed = window(net, key, {{count_rows(), {}, Frame{}}});
  const Assignment is_update = assign(compare(Function::Greater, ref(keyed->columns.back()), integer(1)));
  return keep(extend(keyed, {is_update}), merge(values, {metadata[0], is_update.column, metadata[2]}));
}

}  // namespace

PlanRef changes_within(storage::Store& store, const catalog::Catalog& catalog, const ChangeSpans& spans,
                       const PlanRef& rows, const catalog::Relation& source, bool append_only) {
  bool is_first = true;
  const PlanRef stored = Rewriter([&](const PlanRef& node) {
    const auto* scan = node->as<Scan>();
    if (scan == nullptr) return node;
    is_first = is_first && !spans.at(scan->table).from;
    return scan_knowing(node, spans.at(scan->table).to.constants);
  })(bind::with_former_fields(catalog, rows, bind::Unconvertible::Fails));

  const auto start_of = [](const ChangeSpan& span) {
    return span.from.value_or(storage::Version{.table = span.to.table, .state = {span.to.state.storage}});
  };
  const delta::Interval interval{
      [&](const Scan& scan) { return span_between(start_of(spans.at(scan.table)), spans.at(scan.table).to); }};
  const auto states_of = [&](const Scan& scan) {
    const ChangeSpan& span = spans.at(scan.table);
    const auto versions =
        store.ledger().last_version_per_storage(scan.table, start_of(span).committed, span.to.committed);
    std::vector<TableState> states;
    states.reserve(versions.size());
    for (const storage::Version& version : versions) states.push_back(version.state);
    return states;
  };
  return from_feed(stored, source, [&](const delta::Feed& feed) {
    if (is_first) return feed.all_rows(interval);
    if (append_only) return feed.appended_rows(interval, states_of);
    const PlanRef changes = feed.net_changes(interval);
    const Columns key = relied_key(source, changes);
    return key.empty() ? changes : netted_by_key(changes, key);
  });
}

void check_changes_are_readable(const catalog::Catalog& catalog, const catalog::Relation& table) {
  const delta::Interval no_change{[](const Scan& /*scan*/) { return delta::InputSpan{}; }};
  const auto no_states = [](const Scan& /*scan*/) { return std::vector<TableState>(); };
  bind::bind_custom_refresh(
      catalog, table, [&](const PlanRef& rows, const catalog::Relation& source, bool append_only) {
        return from_feed(rows, source, [&](const delta::Feed& feed) {
          return append_only ? feed.appended_rows(no_change, no_states) : feed.all_rows(no_change);
        });
      });
}

}  // namespace firn::refresh
