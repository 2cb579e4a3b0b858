// A join of a few rows with a table, and the ways of reading only what it needs of that table.
#pragma once

#include <optional>

#include "engine/memory/mirror.h"
#include "engine/memory/row_set.h"
#include "plan/plan.h"

namespace firn::engine::duck {

struct Lookup {
  /// A column of the scan that must equal an expression of the few rows.
  struct Key {
    FieldId field{};
    plan::Column column;
    plan::ExprRef value;
    bool null_safe = false;
  };

  plan::PlanRef few;
  /// Filters and projections over `scan`. The join has no use for any of its rows that lack a match.
  plan::PlanRef table;
  plan::PlanRef scan;
  /// The keys are in the order of their fields. The join may test more than these.
  std::vector<Key> keys;

  /// Returns nothing unless the join's other side is filters and projections over a scan.
  static std::optional<Lookup> of(const plan::Join& join, bool few_on_left);

  [[nodiscard]] memory::KeyFields key_fields() const;
  /// Returns `table` with other rows in place of its scan.
  [[nodiscard]] plan::PlanRef table_over(const plan::PlanRef& rows) const;
};

/// The keys that a lookup's few rows ask for.
class WantedKeys {
 public:
  /// Throws memory::Declined.
  WantedKeys(const Lookup& lookup, const memory::RowSet& few);

  /// There is a column for each key.
  [[nodiscard]] const plan::Columns& columns() const { return columns_; }
  [[nodiscard]] bool is_empty() const { return row_set_.rows() == 0; }
  [[nodiscard]] memory::RowSet distinct() const;
  /// Returns the condition that a row of the scan has one of the wanted keys.
  [[nodiscard]] plan::ExprRef match() const;

  struct Bounds {
    plan::ExprRef condition;
    /// Whether few keys but the wanted ones meet the condition.
    bool tight = false;
  };
  /// Returns a condition on the scan that lets DuckDB skip rows, and that all wanted rows meet.
  [[nodiscard]] Bounds bounds() const;

 private:
  const Lookup& lookup_;
  plan::Columns columns_;
  memory::RowSet row_set_;
};

}  // namespace firn::engine::duck
