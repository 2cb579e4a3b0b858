#include "runtime/stretch_spans.h"

#include <algorithm>

#include "runtime/indexes/sort_keys.h"
#include "runtime/operators/casts.h"
#include "types/decimal.h"

namespace firn::runtime {

using namespace plan;

namespace {

/// One end of a stretch, for each of the few rows.
class Bound {
 public:
  Bound(const Exprs& exprs, const IndexKey& key, const RowSet& few, Workspace& workspace) : key_(key) {
    for (const ExprRef& expr : exprs) {
      const Type& type = key.order[values_.size()].value->type;
      const ColumnVectorRef given = evaluate(expr, few, workspace);
      const bool is_finer =
          expr->type.kind == TypeKind::Number && expr->type.scale > type.scale && key.order.size() == 1;
      values_.push_back(is_finer ? floor_of(*given, power_of_ten(expr->type.scale - type.scale))
                                 : sortable(conformed(given, expr->type, type), type, workspace.arena));
    }
  }

  [[nodiscard]] Int128 integer(std::size_t row) const { return values_.front()->integer(row); }

  /// Returns the bytes that lie just before all the sort keys with this row's values, or just after them.
  [[nodiscard]] std::string place(std::string prefix, std::size_t row, bool is_after) const {
    for (std::size_t i = 0; i < values_.size(); ++i)
      append_term(prefix, *values_[i], row, key_.order[i].descending, key_.order[i].nulls_first);
    if (is_after || (!is_rounded_.empty() && is_rounded_[row])) prefix += kAfterAll;
    return prefix;
  }

 private:
  /// A number with more decimals than the index has lies just after its floor.
  ColumnVectorRef floor_of(const ColumnVector& numbers, Int128 unit) {
    WideWords floors(numbers.size());
    for (std::size_t row = 0; row < floors.size(); ++row) {
      const Int128 rest = numbers.integer(row) % unit;
      floors[row] = (numbers.integer(row) / unit) - (rest < 0 ? 1 : 0);
      is_rounded_.push_back(rest != 0);
    }
    return share({std::move(floors), numbers.nulls});
  }

  const IndexKey& key_;
  std::vector<ColumnVectorRef> values_;
  std::vector<bool> is_rounded_;
};

}  // namespace

void add_spans(const Lookup::Ordered& lookup, const Stretch& stretch, const RowSet& few,
               const std::vector<std::string>& prefixes, Workspace& workspace, WantedSpans& wanted) {
  const Bound from(stretch.from, lookup.index.key, few, workspace);
  const Bound to(stretch.to, lookup.index.key, few, workspace);
  const ColumnVectorRef counts = stretch.count ? evaluate(stretch.count, few, workspace) : nullptr;
  const ColumnVectorRef is_wanted = stretch.when ? evaluate(stretch.when, few, workspace) : nullptr;
  const bool backward = stretch.backward != lookup.is_reversed;
  for (std::size_t row = 0; row < few.rows(); ++row) {
    const Int128 count = counts ? counts->integer(row) : kEndlessRows;
    if (count <= 0 || (is_wanted && is_wanted->words()[row] == 0)) continue;
    if (lookup.seek->interval_end) {
      wanted.overlaps.push_back({prefixes[row], from.integer(row), to.integer(row)});
      continue;
    }
    KeySpan& span = wanted.spans.emplace_back(KeySpan{from.place(prefixes[row], row, backward != stretch.skips_from),
                                                      to.place(prefixes[row], row, !backward)});
    if (backward) std::swap(span.low, span.high);
    if (count >= kEndlessRows) continue;
    span.count = static_cast<std::size_t>(count);
    span.backward = backward;
    span.with_ties = stretch.with_ties;
  }
}

}  // namespace firn::runtime
