// Measures how many bytes the tables hold.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "catalog/catalog.h"
#include "engine/engine.h"
#include "storage/version.h"

namespace firn::storage {

class Store;

/// Bytes are those of the values before compression, unless the engine keeps each table in files of its own.
struct TableSize {
  std::int64_t rows = 0, bytes = 0;
  /// The size of the removed rows that are still kept: their number, times the mean size of a removed row.
  std::int64_t past_bytes = 0;
};

/// A table's text is read once, and after that only its changes are. Safe to call from any thread.
class TableSizes {
 public:
  /// LastKnown reads no row, and scales the last measurement to the present number of rows.
  enum class Freshness : std::uint8_t { Current, LastKnown };

  explicit TableSizes(Store& store) : store_(store) {}

  /// Returns the committed size, which is zero for a dynamic table that is not initialized.
  TableSize of(const catalog::Relation& table, const Watch& watch, Freshness freshness = Freshness::Current);
  TableSize of(ObjectId table, const engine::Layout& layout, const Watch& watch,
               Freshness freshness = Freshness::Current);

 private:
  /// Some row versions, and the bytes of their values of variable length.
  struct Sample {
    std::int64_t rows = 0, bytes = 0;

    [[nodiscard]] std::int64_t scaled_to(std::int64_t count) const;
    Sample operator+(const Sample& other) const { return {rows + other.rows, bytes + other.bytes}; }
    Sample operator-(const Sample& other) const { return {rows - other.rows, bytes - other.bytes}; }

    FIRN_STORED_MEMBERS(rows, bytes)
  };
  struct Measurement {
    ObjectId table{};
    StorageId storage{};
    Stamp highest = 0;
    std::vector<Stamp> excluded;
    /// The fields of variable length.
    std::vector<FieldId> fields;
    Sample live, removed;
    /// The size of the engine's files, if it has any for this table alone.
    std::optional<std::int64_t> file_bytes;
    /// A measurement that took long is not repeated before this. It is not stored.
    std::chrono::steady_clock::time_point good_until;

    [[nodiscard]] plan::TableState state() const { return {storage, {highest, excluded}}; }

    FIRN_STORED_MEMBERS(table, storage, highest, excluded, fields, live, removed, file_bytes)
  };

  std::optional<Measurement> last_measurement(ObjectId table);
  Measurement measure(const Version& version, const engine::Layout& text, const std::optional<Measurement>& last,
                      const Watch& watch);
  Sample read(plan::Scan scan, const engine::Layout& text, const Watch& watch);
  void keep(const Measurement& measurement);

  Store& store_;
  std::mutex mutex_;
  std::optional<std::map<ObjectId, Measurement>> measurements_;
  /// After the engine has failed, it is not asked again before this, so that a listing does not wait for each table.
  std::atomic<std::chrono::steady_clock::time_point> next_attempt_;
};

}  // namespace firn::storage
