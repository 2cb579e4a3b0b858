#pragma once

#include <optional>

#include "bind/scope.h"
#include "plan/build.h"

namespace firn::bind {

/// The items of a SELECT. An item may read the output column of an earlier one, so that a chain of aliases is computed
/// once and stays as small as it was written.
class SelectList {
 public:
  struct Item {
    std::string name;
    plan::ExprRef expr;
    Location location;
    bool unnamed = false;
  };

  void add(Item item);
  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  /// Returns the item of this name. Throws if several differ.
  [[nodiscard]] std::optional<std::size_t> find(const sql::Name& name) const;
  /// Returns the expression by which a later item reads this one.
  [[nodiscard]] plan::ExprRef output(std::size_t item) const;
  /// Returns the item's expression, with those of the items it reads written into it.
  [[nodiscard]] plan::ExprRef inlined(std::size_t item) const;
  /// Inlines each item, and replaces it by what `rewrite` gives.
  void rewrite(const std::function<plan::ExprRef(const plan::ExprRef&, Location)>& rewrite);

  /// Returns a projection with a column for each item, in order.
  [[nodiscard]] plan::PlanRef project(plan::PlanRef input) const;

 private:
  /// Returns the earlier items that this one reads.
  [[nodiscard]] std::vector<std::size_t> items_read(std::size_t item) const;

  std::vector<Item> items_;
  plan::Columns outputs_;
  mutable plan::Exprs inlined_;
};

}  // namespace firn::bind
