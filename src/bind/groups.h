#pragma once

#include <map>

#include "bind/functions/registry.h"
#include "bind/operator_inputs.h"
#include "bind/scope.h"

namespace firn::bind {

/// The grouping and aggregate calls of one SELECT. Its expressions are bound over the input, with a column standing for
/// each call, and are then lifted to read the groups.
class Groups final : public AggregateSink {
 public:
  /// `input` must outlive this.
  explicit Groups(const Source& input);

  plan::Column input(const plan::ExprRef& expr) override { return inputs_.column_for(expr); }
  plan::ExprRef add(plan::AggregateCall call) override;
  /// Returns the value of GROUPING(args).
  plan::ExprRef grouping(plan::Exprs args, Location location);
  /// Sets the grouping sets. A plain GROUP BY is one set.
  void group_by(const std::vector<plan::Exprs>& sets);

  [[nodiscard]] bool is_used() const { return grouped_ || !result_ids_.empty(); }
  [[nodiscard]] bool is_key(const plan::ExprRef& expr) const { return key_index(expr).has_value(); }
  /// Returns whether the expression has an aggregate in it.
  [[nodiscard]] bool is_read_by(const plan::ExprRef& expr) const;

  /// From now on `lift` reads a column of this name that is not grouped as `key`, if that is a key.
  void alias_key(const std::string& name, const plan::ExprRef& key);
  /// Returns the expression over the groups. Throws if it reads a column that is neither grouped nor aggregated.
  [[nodiscard]] plan::ExprRef lift(const plan::ExprRef& expr, Location location) const;
  /// Returns the groups of `rows`, which has the input's columns.
  [[nodiscard]] plan::PlanRef build(const plan::PlanRef& rows) const;

 private:
  struct Key {
    plan::ExprRef expr;
    plan::Column input, output;
    /// The key's value after grouping. It is `output`, unless that holds only a TIMESTAMP_TZ's instant.
    plan::Assignment shown;
  };
  struct Grouping {
    plan::Exprs args;
    plan::Column result;
    Location location;
  };

  [[nodiscard]] std::optional<std::size_t> key_index(const plan::ExprRef& expr) const;
  [[nodiscard]] plan::ExprRef replace_keys(const plan::ExprRef& expr) const;
  [[nodiscard]] plan::ExprRef replace_keys_in_subqueries(const plan::ExprRef& expr) const;
  [[nodiscard]] bool has_several_sets() const { return sets_.size() > 1; }
  [[nodiscard]] plan::PlanRef build_sets(const plan::PlanRef& rows) const;
  /// Aggregates `rows`, a copy of `original` under other ids, by the sets with these numbers.
  [[nodiscard]] plan::PlanRef build_branch(plan::PlanRef rows, const plan::Columns& original,
                                           const std::vector<std::size_t>& numbers) const;
  [[nodiscard]] plan::ExprRef grouping_value(const Grouping& grouping) const;

  const Source& source_;
  plan::ColumnSet source_ids_;
  OperatorInputs inputs_;
  bool grouped_ = false;
  std::vector<Key> keys_;
  std::vector<std::set<std::size_t>> sets_{1};  ///< Indexes into `keys_`.
  plan::Column set_number_ = plan::Column::fresh(Type::counter());
  std::vector<plan::AggregateCall> calls_;
  plan::Columns results_;
  std::vector<Grouping> groupings_;
  plan::ColumnSet result_ids_;
  std::map<plan::ColumnId, plan::ExprRef> aliased_keys_;
};

}  // namespace firn::bind
