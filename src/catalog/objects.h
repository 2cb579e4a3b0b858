#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"
#include "types/conventions.h"
#include "types/type.h"

// What exists, as plain data. Names are stored as they resolve: an unquoted one in upper case.
namespace firn::catalog {

/// A privilege that a role has on an object; or, among a role's or user's `roles`, a role that it has.
struct Grant {
  std::string privilege;
  std::string role;
  std::string grantor;  ///< Empty for those that Firn starts with, which cannot be revoked.
  Instant created_on;
  bool with_option = false;
  /// If not empty, it is on the future objects of this kind (`DYNAMIC TABLE`) in a database or schema.
  std::string future_kind;
};

struct Object {
  ObjectId id{};
  ObjectId parent{};  ///< Its schema or database; zero if it is in neither.
  std::string name;
  std::string owner;
  std::string comment;
  Instant created_on;
  /// The connection that a temporary object belongs to; zero for a lasting one.
  SessionId session{};
  /// For one that UNDROP can restore: when it was dropped, and the object that the statement named.
  std::optional<Instant> dropped_on;
  ObjectId dropped_with{};
  std::vector<Grant> grants;

  [[nodiscard]] bool is_temporary() const { return session != SessionId{}; }
};

/// There is one. It holds the privileges that are on no object, such as CREATE DATABASE.
struct Account : Object {
  /// Whether a server must check logins. While it is empty, that is so if any user has a credential.
  std::optional<bool> requires_login;
  /// The login that last closed the server, whose session carries on. It is not stored.
  SessionId closed_by{};
};

struct Role : Object {
  static constexpr const char* kNoun = "Role";
  std::vector<Grant> roles;
};

/// A programmatic access token. Its secret is shown once, and never kept.
struct AccessToken {
  std::string name;
  std::string secret_hash;
  /// The role that its sessions are restricted to; zero for none.
  ObjectId role{};
  int days_to_expiry = 15;
  Instant created_on, expires_at;
  std::string created_by, comment;
  bool disabled = false;
  /// For the old secret of a token that was rotated: the name of that token.
  std::string rotated_to;
};

struct User : Object {
  static constexpr const char* kNoun = "User";
  std::vector<Grant> roles;
  std::string login_name;
  std::string password_hash;  ///< Empty for none.
  /// The login that last changed the password, whose session carries on. It is not stored.
  SessionId password_set_by{};
  std::vector<AccessToken> tokens;
  bool disabled = false;
  bool must_change_password = false;
  bool all_secondary_roles = false;
  /// DEFAULT_ROLE, EMAIL and the like, by name.
  std::map<std::string, std::string> properties;
  /// Session parameters, by name.
  std::map<std::string, std::string> parameters;
};

struct Integration : Object {
  bool enabled = true;
  /// The URLs that its stages may and may not reach below.
  std::vector<std::string> allowed, blocked;
  /// STORAGE_PROVIDER and the like, by name.
  std::map<std::string, std::string> properties;
};

inline constexpr int kDefaultExtensionDays = 14;

struct Database : Object {
  bool transient = false;
  int retention_days = 1;
  bool sets_retention = false;
  int max_extension_days = kDefaultExtensionDays;
  bool sets_extension = false;
};

struct Schema : Object {
  bool transient = false;
  int retention_days = 1;
  bool sets_retention = false;  ///< Otherwise it follows its container's.
  int max_extension_days = kDefaultExtensionDays;
  bool sets_extension = false;  ///< Otherwise it follows its container's.
  /// Whether its owner, and not that of an object in it, grants on the object.
  bool managed = false;
};

struct Warehouse : Object {
  std::string size = "X-Small";
  int max_concurrency = 8;
  int auto_suspend_seconds = 600;  ///< Zero is never.
  bool auto_resume = true;
  int statement_timeout_seconds = 0;  ///< Zero is none.
  /// Whether the last CREATE, SUSPEND or RESUME left it suspended. refresh/warehouses.h has its present state.
  bool suspended = false;
  Instant updated_on;
};

/// How a sequence or an AUTOINCREMENT field counts. storage/ knows how far it has come.
struct Numbering {
  std::int64_t start = 1;
  std::int64_t step = 1;
  bool ordered = false;  ///< Only shown: the numbers always come in order.

  bool operator==(const Numbering&) const = default;
};

/// The field that held a dynamic table's column before its type changed. Older versions of the table have only that.
struct FormerField {
  FieldId id{};
  Type type;

  bool operator==(const FormerField&) const = default;
};

struct Field {
  FieldId id{};
  std::string name;
  Type type;
  bool nullable = true;
  std::string default_sql;  ///< As typed; empty for none.
  std::string comment;
  /// If the column was added later and without a default: the table's versions before this have only NULL in it.
  std::optional<Instant> added_on;
  /// In a dynamic table, a mark of where its values come from, by which it is known again under another name.
  std::string origin;
  std::optional<Numbering> identity;
  std::vector<FormerField> former;

  bool operator==(const Field&) const = default;
};

/// Keys are recorded, and never enforced. A CHECK constraint is both.
struct Key {
  enum class Kind : std::uint8_t { Primary, Unique, Foreign, Check };
  Kind kind{};
  std::string name;  ///< Empty if it was given none.
  std::vector<FieldId> fields;
  std::string references;  ///< For Foreign: the table and columns, as typed.
  std::string condition;   ///< For Check, as typed. It reads `fields`.
  bool rely = false;       ///< Only shown, and used to tell what Snowflake could refresh incrementally.
};

/// The query of a view or dynamic table. It is bound anew on each use, in the relation's own schema.
struct Definition {
  std::string query;      ///< As typed.
  std::string statement;  ///< The whole CREATE statement, as typed.
  /// The column list, if one was given. A type of kind Null means the query's own.
  std::vector<Field> declared;
  std::string time_zone = "UTC";
  /// Where `query` begins in `statement`, so that lines are reported as the user counts them.
  int line = 1;
  int position = 0;
  Conventions conventions;
};

enum class RefreshMode : std::uint8_t { Auto, Incremental, Adaptive, Full };

enum class SuspendReason : std::uint8_t { None, User, Errors, UpstreamUser, UpstreamErrors, Cloned, UpstreamCloned };

/// What was chosen for a definition when it was made. It stays, since another choice would store other hidden state.
struct PlanShape {
  bool aggregates_first = false;
  /// The filters, by a hash of each, that kept few of their table's rows.
  std::set<std::uint64_t> selective_filters;
};

struct DynamicSettings {
  std::optional<Duration> target_lag;  ///< Empty is DOWNSTREAM.
  std::string warehouse;
  RefreshMode configured_mode = RefreshMode::Auto;
  bool initialize_on_create = true;
  /// SCHEDULER, if it was given.
  std::optional<bool> scheduler;
  std::string initialization_warehouse;
  /// The predicate of FROZEN WHERE, as typed; empty for none.
  std::string frozen_where;
  /// BACKFILL FROM: the table, its qualified name, and the instant to read it at.
  ObjectId backfill{};
  std::string backfill_name;
  std::optional<Instant> backfill_at;
  bool is_clone = false;

  // The rest is set by refresh/.
  RefreshMode mode = RefreshMode::Auto;  ///< What AUTO resolved to; otherwise as configured.
  std::string mode_reason;               ///< Why AUTO chose FULL.
  SuspendReason suspended = SuspendReason::None;
  std::optional<Instant> suspended_on;
  std::optional<Instant> resumed_on;
  /// How often the frozen region was narrowed. Each time, the table must be rebuilt.
  int thaws = 0;
  PlanShape shape;

  [[nodiscard]] bool is_scheduled() const { return scheduler.value_or(true); }
};

struct StreamSettings {
  ObjectId source{};
  /// The source if it is a table, or else the tables under it.
  std::vector<ObjectId> base_tables;
  /// For a view, a mark of the views and functions under it.
  std::string definitions;
  bool append_only = false;
  bool show_initial_rows = false;
  /// The offset until the stream is first consumed. From then on storage/ has it.
  Instant start;
};

/// The file format and copy options that a stage, or a table, has for a COPY that gives none.
struct LoadDefaults {
  std::map<std::string, std::string> format, copy_options;
};

enum class RelationKind : std::uint8_t { Table, View, DynamicTable, Stream };

/// Tables, views, dynamic tables and streams share a schema's names.
struct Relation : Object {
  RelationKind kind = RelationKind::Table;
  std::vector<Field> fields;
  /// No field has ever had a higher id, unless it is still among `fields`.
  FieldId last_field{};
  std::vector<Key> keys;
  bool transient = false;
  bool secure = false;
  bool change_tracking = false;
  int retention_days = 1;
  bool sets_retention = false;  ///< Otherwise it follows its container's.
  int max_extension_days = kDefaultExtensionDays;
  bool sets_extension = false;  ///< Otherwise it follows its container's.
  std::string cluster_by;
  LoadDefaults load_defaults;
  Definition definition;    ///< For views and dynamic tables.
  DynamicSettings dynamic;  ///< For dynamic tables.
  StreamSettings stream;    ///< For streams.

  [[nodiscard]] bool has_rows() const { return kind == RelationKind::Table || kind == RelationKind::DynamicTable; }
};

// Each of these kinds has its own names in a schema. `kNoun` is what an error calls it.

struct Task : Object {
  static constexpr const char* kNoun = "Task";
  std::string warehouse;  ///< Empty for the default one.
  std::string schedule;   ///< As typed; empty for none.
  std::vector<ObjectId> after;
  /// The root task whose graph this one ends; zero for none.
  ObjectId finalizes{};
  std::string condition;  ///< WHEN, as typed; empty for none.
  std::string statement;  ///< As typed.
  /// Session parameters, by name.
  std::map<std::string, std::string> parameters;
  int timeout_ms = 3'600'000;
  int failures_to_suspend = 10;  ///< Zero is never.
  int retries = 0;
  int trigger_interval_seconds = 30;
  bool started = false;
  bool suspended_by_errors = false;
  std::optional<Instant> resumed_on, suspended_on;
};

struct Stage : Object {
  static constexpr const char* kNoun = "Stage";
  std::string url;  ///< Empty for an internal stage.
  std::string storage_integration;
  /// Whether they were given. Neither is kept.
  bool has_credentials = false, has_encryption_key = false;
  bool directory = false;
  LoadDefaults defaults;
};

struct FileFormat : Object {
  static constexpr const char* kNoun = "File format";
  std::map<std::string, std::string> options;  ///< Those that were given, as files/format.h reads them.
};

struct Sequence : Object {
  static constexpr const char* kNoun = "Sequence";

  Numbering numbering;
};

/// One signature of a SQL function. Its body is bound anew on each call, in the function's own schema.
struct Overload {
  std::vector<Field> parameters;
  Type result;
  std::vector<Field> columns;  ///< For a table function, in place of `result`.
  std::string body;
  std::string statement;  ///< The whole CREATE statement, as typed.
  Conventions conventions;
  std::string comment;
  Instant created_on;
  bool secure = false;
  bool immutable = false;
  bool memoizable = false;
  bool strict = false;  ///< A NULL argument gives NULL.

  [[nodiscard]] bool is_table() const { return !columns.empty(); }
};

/// All the SQL functions of one name.
struct Function : Object {
  static constexpr const char* kNoun = "Function";

  std::vector<Overload> overloads;
};

}  // namespace firn::catalog
