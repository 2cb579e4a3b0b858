#pragma once

#include "delta/change.h"
#include "refresh/compile.h"
#include "refresh/history/records.h"
#include "storage/store.h"

// Which version of each input a refresh reads.
namespace firn::refresh {

/// The version of each of a query's inputs.
using Versions = std::map<Input, storage::Version>;

/// Returns the inputs at a data timestamp: a base table's last commit at or before it, and the version that an upstream
/// dynamic table produced for it. Throws if one has no rows for that instant.
Versions versions_at(storage::Store& store, const catalog::Catalog& catalog, const Compiled& compiled, Instant time);

/// Protects the versions that the last refresh read from clean-up, however old they are, while the result lives.
std::shared_ptr<const void> pin_positions(storage::Store& store, const Progress& progress);

/// Returns the inputs as the last refresh read them, or nothing if one of those versions has expired.
std::optional<Versions> versions_read(storage::Store& store, const Compiled& compiled, const Progress& progress);

/// Whether the last refresh ran this plan, on the latest version of each input.
bool has_read_all(storage::Store& store, const Compiled& compiled, const Progress& progress);

/// Returns the plan with its scans reading `versions`, and with its clock at `time`.
plan::PlanRef reading(const plan::PlanRef& plan, const Versions& versions, Instant time);

/// Counts the row versions written and removed between two versions, leaving out changes to hidden columns alone.
std::pair<std::int64_t, std::int64_t> visible_change(const storage::Version& then, const storage::Version& now);
delta::InputSpan span_between(const plan::TableState& before, const plan::TableState& after,
                              std::pair<std::int64_t, std::int64_t> visible, bool any_updates);
delta::InputSpan span_between(const storage::Version& then, const storage::Version& now);

/// Returns the values of expressions that read no column, as literals.
plan::Exprs evaluate(storage::Store& store, plan::Exprs exprs);
bool holds(storage::Store& store, const plan::ExprRef& condition);

}  // namespace firn::refresh
