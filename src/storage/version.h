#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include "base/clock.h"
#include "plan/expr.h"
#include "plan/snapshot.h"

namespace firn::storage {

/// The fields of a dynamic table that are not stored, because every row has this literal in them.
using Constants = std::map<FieldId, plan::ExprRef>;

inline bool are_same(const Constants& a, const Constants& b) {
  return std::ranges::equal(
      a, b, [](const auto& x, const auto& y) { return x.first == y.first && plan::equal(x.second, y.second); });
}

/// The version of an input that a custom incremental table has read.
struct Offset {
  /// In a write, this stands for the time of the write's own commit.
  static constexpr Instant kThisCommit = Instant::max();

  ObjectId input{};
  /// This means nothing for a view, which has no versions.
  Instant committed;
  /// Whether the table reads the input's changes, and not only its rows.
  bool is_consumed = false;
  /// A hash of the statement, and the input's place among its inputs. They show when two inputs trade names.
  std::uint64_t statement = 0;
  std::int64_t place = 0;

  bool operator==(const Offset&) const = default;
};
using Offsets = std::vector<Offset>;

/// A Version is a table as one commit left it. Each commit stores one for every table that it changed.
struct Version {
  ObjectId table{};
  /// For a refresh stage, this is its dynamic table; otherwise it is zero.
  ObjectId owner{};
  Instant committed;
  /// The query ids of the statements that made it.
  std::vector<std::string> statements;
  /// For a dynamic table, the first data timestamp at which it had these rows. A stream has no rows of its own, and
  /// this is its offset.
  std::optional<Instant> data_timestamp;
  plan::TableState state;
  std::int64_t rows = 0;
  /// These count the row versions written and removed in the table's whole life, so that the difference between any two
  /// versions gives the size of a change.
  std::int64_t added = 0;
  std::int64_t removed = 0;
  /// How many of those were updates, and how many of the updates were in hidden columns alone.
  std::int64_t updated = 0;
  std::int64_t hidden = 0;
  /// The last version's constants can change without a commit, so refresh/ also stores them and restores them on
  /// opening.
  Constants constants;
  /// If the constants have changed without a commit, these say what they were at the commit and when they last changed.
  std::optional<Constants> first_constants;
  Instant amended_at;
  /// How far the rows of a custom incremental table reflect its inputs. A clone of any version can go on from there.
  Offsets offsets;

  [[nodiscard]] Instant timestamp() const { return data_timestamp.value_or(committed); }
  [[nodiscard]] bool was_made_by(std::string_view query_id) const {
    return std::ranges::find(statements, query_id) != statements.end();
  }
};

}  // namespace firn::storage
