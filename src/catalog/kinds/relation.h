#pragma once

#include <variant>

#include "catalog/kinds/dynamic_table.h"
#include "catalog/kinds/stream.h"
#include "catalog/kinds/table.h"
#include "catalog/kinds/view.h"

namespace firn::catalog {

/// The enumerators are stored, and are in the order of Relation::Payload.
enum class RelationKind : std::uint8_t { Table, View, DynamicTable, Stream };

/// A policy on a relation. Columns are known by name here, since a view's have no lasting ids.
struct PolicyUse {
  ObjectId policy{};
  /// The column that a masking policy masks. It is empty for a row access policy.
  std::string column;
  /// There is a column for each of the policy's parameters.
  std::vector<std::string> arguments;

  FIRN_STORED_MEMBERS(policy, column, arguments)
};

/// Anything that a query can read by name. The four kinds share a schema's names, and the members here. What only one
/// of them has is in its payload.
struct Relation : Object {
  using Payload = std::variant<Table, View, DynamicTable, Stream>;

  Payload payload;
  std::vector<Field> fields;
  /// No field has ever had a higher id, unless it is still among `fields`.
  FieldId last_field{};
  std::vector<Key> keys;
  bool transient = false;
  bool change_tracking = false;
  int retention_days = 1;
  bool sets_retention = false;  ///< If false, the retention follows that of the schema.
  int max_extension_days = kDefaultExtensionDays;
  bool sets_extension = false;  ///< If false, the extension follows that of the schema.
  std::string cluster_by;
  bool row_timestamp = false;
  /// How often ROW_TIMESTAMP was turned off. Each time, the commit times so far are forgotten.
  int row_timestamp_resets = 0;
  std::vector<PolicyUse> policies;

  [[nodiscard]] RelationKind kind() const { return static_cast<RelationKind>(payload.index()); }
  /// Returns the payload if it is of this kind, and otherwise null.
  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&payload);
  }
  [[nodiscard]] bool has_rows() const { return as<Table>() != nullptr || as<DynamicTable>() != nullptr; }
  [[nodiscard]] bool is_custom_incremental() const {
    return as<DynamicTable>() != nullptr && as<DynamicTable>()->settings.is_custom;
  }
  /// Returns the field under which a scan reads METADATA$ROW_LAST_COMMIT_TIME.
  [[nodiscard]] FieldId commit_time_field() const {
    return static_cast<FieldId>(raw(kFirstCommitTimeField) + row_timestamp_resets);
  }
  [[nodiscard]] bool is_secure() const { return as<View>() != nullptr && as<View>()->secure; }
  [[nodiscard]] bool is_materialized() const { return as<View>() != nullptr && as<View>()->materialized; }

  // Each of these requires a relation of a kind that has what it returns.
  [[nodiscard]] const Definition& definition() const {
    return as<View>() != nullptr ? as<View>()->definition : std::get<DynamicTable>(payload).definition;
  }
  [[nodiscard]] Definition& definition() {
    return as<View>() != nullptr ? std::get<View>(payload).definition : std::get<DynamicTable>(payload).definition;
  }
  [[nodiscard]] const DynamicSettings& dynamic() const { return std::get<DynamicTable>(payload).settings; }
  [[nodiscard]] DynamicSettings& dynamic() { return std::get<DynamicTable>(payload).settings; }
  [[nodiscard]] const Stream& stream() const { return std::get<Stream>(payload); }
  [[nodiscard]] Stream& stream() { return std::get<Stream>(payload); }
  [[nodiscard]] const LoadDefaults& load_defaults() const { return std::get<Table>(payload).load_defaults; }
  [[nodiscard]] LoadDefaults& load_defaults() { return std::get<Table>(payload).load_defaults; }

  // storage/records.cpp stores the payload beside these.
  FIRN_STORED_OBJECT("relation", fields, last_field, keys, transient, change_tracking, retention_days, sets_retention,
                     max_extension_days, sets_extension, cluster_by, row_timestamp, row_timestamp_resets, policies)
};

}  // namespace firn::catalog
