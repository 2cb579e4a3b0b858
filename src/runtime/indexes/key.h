#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace firn::runtime {

/// Returns the column that stands for a field in an index's key.
plan::Column key_column(FieldId field, const Type& type);
/// Returns the field that a term of a key is, unless it is computed.
std::optional<FieldId> field_of(const plan::ExprRef& term);

/// What an index is looked up by. Its terms are expressions of the columns that `key_column` gives.
struct IndexKey {
  struct SortTerm {
    plan::ExprRef value;
    bool descending = false;
    bool nulls_first = false;
  };

  /// A lookup gives a value for each of these. An unordered index without any holds a small table whole.
  plan::Exprs equal;
  /// Whether the rows that agree on `equal` lie together in `order`, so that a few of them are found without the rest.
  bool is_ordered = false;
  std::vector<SortTerm> order;
  /// If this is set, each row is an interval from the only term of `order` to this one.
  plan::ExprRef interval_end;
  /// A partial index holds only the rows for which all of these are true. None of them can fail.
  plan::Exprs filters;

  /// Returns a text that no other key has.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_computed() const;
};

/// Returns a text that no other term has.
std::string term_name(const plan::ExprRef& term);

}  // namespace firn::runtime
