#include "storage/records.h"

#include <fmt/core.h>

#include <array>

#include "storage/json.h"

namespace firn {
FIRN_STORED(Conventions, week_start, week_of_year_policy, century_start, nulls_lowest, fold_quoted_names,
            timestamp_kind, date_input, time_input, timestamp_input, binary_input, date_output, time_output, ntz_output,
            ltz_output, tz_output, binary_output, day_is_24_hours)
}  // namespace firn

namespace firn::plan {
FIRN_STORED(Snapshot, highest, excluded)
FIRN_STORED(TableState, storage, snapshot)
}  // namespace firn::plan

namespace firn::catalog {
#define FIRN_STORED_OBJECT(Kind, ...)                                                       \
  FIRN_STORED(Kind, id, parent, name, owner, comment, created_on, dropped_on, dropped_with, \
              grants __VA_OPT__(, ) __VA_ARGS__)

FIRN_STORED(LoadDefaults, format, copy_options)
FIRN_STORED(Numbering, start, step, ordered)
FIRN_STORED(FormerField, id, type)
FIRN_STORED(Field, id, name, type, nullable, default_sql, comment, added_on, origin, identity, former)
FIRN_STORED(Grant, privilege, role, grantor, created_on, with_option, future_kind)
FIRN_STORED(Key, kind, name, fields, references, condition, rely)
FIRN_STORED(Definition, query, statement, declared, time_zone, line, position, conventions)
FIRN_STORED(StreamSettings, source, base_tables, definitions, append_only, show_initial_rows, start)

FIRN_STORED(AccessToken, name, secret_hash, role, days_to_expiry, created_on, expires_at, created_by, comment, disabled,
            rotated_to)

FIRN_STORED_OBJECT(Account, requires_login)
FIRN_STORED_OBJECT(Role, roles)
FIRN_STORED_OBJECT(User, roles, login_name, password_hash, disabled, must_change_password, all_secondary_roles,
                   properties, parameters, tokens)
FIRN_STORED_OBJECT(Database, transient, retention_days, sets_retention, max_extension_days, sets_extension)
FIRN_STORED_OBJECT(Schema, transient, retention_days, sets_retention, max_extension_days, sets_extension, managed)
FIRN_STORED_OBJECT(Integration, enabled, allowed, blocked, properties)
FIRN_STORED_OBJECT(Warehouse, size, max_concurrency, auto_suspend_seconds, auto_resume, statement_timeout_seconds,
                   suspended, updated_on)
FIRN_STORED_OBJECT(Relation, kind, fields, last_field, keys, transient, secure, change_tracking, retention_days,
                   sets_retention, max_extension_days, sets_extension, cluster_by, load_defaults, definition, dynamic,
                   stream)
FIRN_STORED_OBJECT(Task, warehouse, schedule, after, finalizes, condition, statement, parameters, timeout_ms,
                   failures_to_suspend, retries, trigger_interval_seconds, started, suspended_by_errors, resumed_on,
                   suspended_on)

FIRN_STORED_OBJECT(Stage, url, storage_integration, has_credentials, has_encryption_key, directory, defaults)
FIRN_STORED_OBJECT(FileFormat, options)

FIRN_STORED_OBJECT(Sequence, numbering)
FIRN_STORED(Overload, parameters, result, columns, body, statement, conventions, comment, created_on, secure, immutable,
            memoizable, strict)
FIRN_STORED_OBJECT(Function, overloads)

}  // namespace firn::catalog

namespace firn::storage {

FIRN_STORED(Counters, last_id, last_time, simulated)
FIRN_STORED(OpenWrite, storage, stamp)
FIRN_STORED(Version, table, owner, committed, statements, data_timestamp, state, rows, added, removed, updated, hidden,
            constants, first_constants, amended_at)

namespace {

constexpr const char* kCounters = "counters";
constexpr const char* kVersion = "version";
constexpr const char* kOpenWrite = "open_write";

/// In the order of AnyObject, which has containers before their contents.
constexpr std::array<const char*, std::variant_size_v<catalog::AnyObject>> kObjectKinds{
    "database", "schema",   "warehouse", "relation", "task", "stage",      "file_format",
    "sequence", "function", "account",   "role",     "user", "integration"};

template <std::size_t Index = 0>
void load_objects(engine::Engine& engine, catalog::Catalog& catalog) {
  using Kind = std::variant_alternative_t<Index, catalog::AnyObject>;
  for (Kind& object : load_all<Kind>(engine, kObjectKinds[Index])) catalog.put(std::move(object));
  if constexpr (Index + 1 < kObjectKinds.size()) load_objects<Index + 1>(engine, catalog);
}

}  // namespace

Record to_record(const Counters& counters) { return {kCounters, "", stored_text(counters)}; }

Record to_record(const catalog::AnyObject& object) {
  return std::visit(
      [&](const auto& each) {
        return Record{kObjectKinds.at(object.index()), std::to_string(raw(each.id)), stored_text(each)};
      },
      object);
}

Record to_record(const Version& version) {
  return {kVersion, fmt::format("{}@{}", raw(version.table), version.committed.time_since_epoch().count()),
          stored_text(version)};
}

Record to_record(const OpenWrite& write) { return {kOpenWrite, std::to_string(write.stamp), stored_text(write)}; }

Record removal(Record record) {
  record.body.reset();
  return record;
}

std::optional<Counters> load_counters(engine::Engine& engine) {
  const auto found = load_all<Counters>(engine, kCounters);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

catalog::Catalog load_catalog(engine::Engine& engine) {
  catalog::Catalog catalog;
  load_objects(engine, catalog);
  return catalog;
}

std::vector<Version> load_versions(engine::Engine& engine) { return load_all<Version>(engine, kVersion); }

std::vector<OpenWrite> load_open_writes(engine::Engine& engine) { return load_all<OpenWrite>(engine, kOpenWrite); }

}  // namespace firn::storage
