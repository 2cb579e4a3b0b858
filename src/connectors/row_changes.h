// The net effect of inserts, updates and deletes that name their rows by key.
#pragma once

#include <unordered_map>

#include "storage/statement.h"

namespace firn::connectors {

/// Collects the changes to one table in the order in which they were made, and applies them as one write.
class RowChanges {
 public:
  /// The positions of the columns by which a row is found. If the key is not unique, a change is to any one match.
  struct Key {
    std::vector<std::size_t> columns;
    bool is_unique = true;

    bool operator==(const Key&) const = default;
  };

  explicit RowChanges(Key key) : key_(std::move(key)) {}

  void insert(Row row);
  /// Only the key's columns of `old` are read. The columns at `unchanged` have no value in `row`, and keep their last.
  void update(const Row& old, Row row, const std::vector<std::size_t>& unchanged);
  void remove(const Row& old);
  void truncate();

  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] bool is_empty() const { return entries_.empty() && !is_truncated_; }
  /// Returns false if the table lacks a row that was updated or deleted. The statement must then fail.
  [[nodiscard]] bool apply(storage::Statement& statement, const catalog::Relation& table) const;
  /// Builds the index by which changes will find the table's rows, if that takes less than about `budget`.
  void anticipate(storage::Store& store, const catalog::Relation& table, Duration budget, const Watch& watch) const;
  void clear() { *this = RowChanges(key_); }

 private:
  /// One row of the table, and what has become of it.
  struct Entry {
    /// The key that the row has in the table. It is empty for a new row.
    Row stored_key;
    /// Which of the stored rows with that key this is, from 1.
    std::int64_t occurrence = 0;
    Row row;
    /// The columns whose value is the stored one.
    std::vector<std::size_t> unchanged;
    bool stays = true;
  };

  [[nodiscard]] std::string key_text(const Row& row) const;
  /// Returns the position of the entry that now has this key, which is then no longer found by it.
  std::size_t take(const Row& old);
  [[nodiscard]] plan::PlanRef new_rows(const catalog::Relation& table) const;
  [[nodiscard]] plan::PlanRef changed_rows(const catalog::Relation& table, const plan::PlanRef& stored) const;

  Key key_;
  std::vector<Entry> entries_;
  /// The entries that stay, by their present key. It covers the first `indexed_`, so inserts alone cost no hashing.
  std::unordered_multimap<std::string, std::size_t> by_key_;
  std::size_t indexed_ = 0;
  /// How many stored rows of each key have entries, if the key is not unique.
  std::unordered_map<std::string, std::int64_t> occurrences_;
  std::int64_t stored_rows_ = 0;
  bool is_truncated_ = false;
};

}  // namespace firn::connectors
