#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "engine/engine.h"

// How versioned rows lie in DuckDB. Table `t5` holds storage 5's live versions: `id`, `born`, and `f1`, `f2`, ... for
// its fields. A delete moves the version to the history table `d5`, which adds `died`. So an insert is written once, a
// current read needs no filter, and min/max pruning on the stamps finds recent changes.
namespace firn::engine::duck {

std::string live_table(StorageId table);
std::string dead_table(StorageId table);
std::string field_name(FieldId field);

/// NUMBER(38,0) nearly always fits 64 bits, where scans and joins run twice as fast, and so does a time without
/// nanoseconds. Such a field is stored as BIGINT until a value needs more.
bool may_be_narrow(const Type& type);
bool fits_narrow(Int128 value, const Type& type);

struct TableFacts {
  /// No version was written, or removed, under a higher stamp. Both are raised before the write, so that a transaction
  /// which can see the write also sees these.
  Stamp written = 0;
  Stamp removed = 0;
  /// Versions removed by stamps up to this one may be gone. It is raised before they go.
  Stamp purged = 0;
  std::set<FieldId> fields;
  std::set<FieldId> wide;
};

/// What is known of each physical table. It is safe to call from any thread.
class Tables {
 public:
  [[nodiscard]] TableFacts facts(StorageId table) const {
    const std::scoped_lock lock(mutex_);
    const auto found = facts_.find(table);
    if (found == facts_.end()) throw internal_error("A table's rows were read after they were removed.");
    return found->second;
  }
  template <class Change>
  void update(StorageId table, Change change) {
    const std::scoped_lock lock(mutex_);
    change(facts_[table]);
  }
  void forget(StorageId table) {
    const std::scoped_lock lock(mutex_);
    facts_.erase(table);
  }

 private:
  mutable std::mutex mutex_;
  std::map<StorageId, TableFacts> facts_;
};

std::string print_create(StorageId table, const Layout& layout, const std::set<FieldId>& wide);
std::string print_drop(StorageId table);
/// Returns an ALTER TABLE of both the live table and its history table.
std::string print_alter(StorageId table, std::string_view action);
/// Returns the statements that give a table of format 1 its present form. `times` has the type of each of its columns
/// that is a TIME, a TIMESTAMP or a HUGEINT.
std::string print_upgrade(std::string_view table, const std::map<std::string, std::string>& times);
std::string print_stamps(const std::vector<Stamp>& stamps);

}  // namespace firn::engine::duck
