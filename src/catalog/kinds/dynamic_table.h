#pragma once

// The catalog's data for a dynamic table.

#include <set>

#include "catalog/definition.h"

namespace firn::catalog {

enum class RefreshMode : std::uint8_t { Auto, Incremental, Adaptive, Full, CustomIncremental };

enum class SuspendReason : std::uint8_t { None, User, Errors, UpstreamUser, UpstreamErrors, Cloned, UpstreamCloned };

/// The rewrites that were chosen when the definition was made. They stay fixed, since another choice would store other
/// hidden state.
struct PlanShape {
  bool aggregates_first = false;
  /// The filters, by a hash of each, that kept few of their table's rows.
  std::set<std::uint64_t> selective_filters;
  /// The groupings, by a hash of each, in which many rows had one key.
  std::set<std::uint64_t> long_groups;
  /// These need the embedded engine.
  bool folds_statistics = false;
  bool recurses = false;

  void keep_portable() {
    long_groups.clear();
    folds_statistics = recurses = false;
  }

  FIRN_STORED_MEMBERS(aggregates_first, selective_filters, long_groups, folds_statistics, recurses)
};

struct DynamicSettings {
  std::optional<Duration> target_lag;  ///< No value means DOWNSTREAM.
  std::string warehouse;
  RefreshMode configured_mode = RefreshMode::Auto;
  bool initialize_on_create = true;
  /// The value of the SCHEDULER option, if it was given.
  std::optional<bool> scheduler;
  std::string initialization_warehouse;
  /// The predicate of FROZEN WHERE, as typed; empty for none.
  std::string frozen_where;
  /// These describe BACKFILL FROM: the table, its qualified name, and the instant to read it at.
  ObjectId backfill{};
  std::string backfill_name;
  std::optional<Instant> backfill_at;
  bool is_clone = false;
  /// Whether the definition is the statement of REFRESH USING, and not a query.
  bool is_custom = false;
  /// The instant from which a backfilled custom table reads changes, and its START AT as typed.
  std::optional<Instant> start_at;
  std::string start_text;

  // The rest is set by refresh/.
  RefreshMode mode = RefreshMode::Auto;  ///< What AUTO resolved to; otherwise as configured.
  std::string mode_reason;               ///< Why AUTO chose FULL.
  SuspendReason suspended = SuspendReason::None;
  std::optional<Instant> suspended_on;
  std::optional<Instant> resumed_on;
  /// How often the frozen region was narrowed. Each time, the table must be rebuilt.
  int thaws = 0;
  PlanShape shape;
  /// The tables that a custom table reads with CHANGES(INFORMATION => APPEND_ONLY).
  std::set<ObjectId> append_only_inputs;

  [[nodiscard]] bool is_scheduled() const { return scheduler.value_or(true); }

  FIRN_STORED_MEMBERS(target_lag, warehouse, configured_mode, initialize_on_create, mode, mode_reason, suspended,
                      suspended_on, resumed_on, scheduler, initialization_warehouse, frozen_where, backfill,
                      backfill_name, backfill_at, is_clone, thaws, shape, is_custom, start_at, start_text,
                      append_only_inputs)
};

/// What a dynamic table has besides what every Relation has.
struct DynamicTable {
  Definition definition;
  DynamicSettings settings;
};

}  // namespace firn::catalog
