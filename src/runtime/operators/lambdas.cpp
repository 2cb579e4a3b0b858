// The functions that apply an expression to each element of an array. The elements become rows, with the columns of the
// row that they came from.
#include "runtime/operators/evaluate.h"
#include "types/json.h"

namespace firn::runtime {
namespace {

/// The elements of a column of arrays, end to end. An undefined element is NULL.
struct Elements {
  explicit Elements(const ColumnVector& arrays, StringArena& arena) {
    ColumnVector all{Strings()};
    for (std::uint32_t row = 0; row < arrays.size(); ++row) {
      starts.push_back(static_cast<std::uint32_t>(owners.size()));
      if (arrays.is_null(row)) continue;
      for (const std::string_view element : json::elements(arrays.text(row))) {
        element == json::kUndefined ? all.add_null() : all.add_text(element, arena);
        owners.push_back(row);
      }
    }
    starts.push_back(static_cast<std::uint32_t>(owners.size()));
    values = share(std::move(all));
  }

  ColumnVectorRef values;
  /// The row that each element came from, and where each row's elements start.
  Rows owners, starts;
};

ColumnVectorRef as_variants(const plan::ExprRef& expr, const RowSet& rows, Workspace& workspace) {
  if (!expr->type.is_semi_structured()) throw Declined();
  return evaluate(expr, rows, workspace);
}

/// Returns the arrays of `values`, which has a row for each element. If `kept` is given, it says which to take.
ColumnVector arrays_of(const ColumnVector& arrays, const Elements& elements, const ColumnVector& values,
                       const ColumnVector* kept, StringArena& arena) {
  ColumnVector result{Strings()};
  std::vector<std::string_view> own;
  for (std::size_t row = 0; row < arrays.size(); ++row) {
    own.clear();
    for (std::uint32_t i = elements.starts[row]; i < elements.starts[row + 1]; ++i) {
      if (kept == nullptr || kept->words()[i] != 0)
        own.push_back(values.is_null(i) ? json::kUndefined : values.text(i));
    }
    arrays.is_null(row) ? result.add_null() : result.add_text(json::array_of_views(own), arena);
  }
  return result;
}

ColumnVector reduced(const plan::Call& call, std::int64_t number, const ColumnVector& arrays, const Elements& elements,
                     const RowSet& row_set, Workspace& workspace) {
  ColumnVector totals = *as_variants(call.args[2], row_set, workspace);
  if (totals.has_null()) throw Declined();
  Rows active;
  Rows unknown;
  for (std::uint32_t row = 0; row < arrays.size(); ++row) (arrays.is_null(row) ? unknown : active).push_back(row);
  for (std::uint32_t step = 0;; ++step) {
    std::erase_if(active, [&](std::uint32_t row) { return elements.starts[row] + step == elements.starts[row + 1]; });
    if (active.empty()) break;
    Rows next;
    for (const std::uint32_t row : active) next.push_back(elements.starts[row] + step);
    RowSet inner = row_set.pick(active);
    inner.set(variable_id(number), share(gather(totals, active)));
    inner.set(variable_id(number + 1), share(gather(*elements.values, next)));
    scatter(*as_variants(call.args.back(), inner, workspace), active, totals);
  }
  scatter(ColumnVector::filled({}, Type::variant(), unknown.size()), unknown, totals);
  return totals;
}

}  // namespace

ColumnVectorRef evaluate_lambda(const plan::Call& call, const RowSet& row_set, Workspace& workspace) {
  const std::int64_t number = as_int64(std::get<plan::Literal>(call.args[0]->node).value);
  const ColumnVectorRef arrays = as_variants(call.args[1], row_set, workspace);
  const Elements elements(*arrays, workspace.arena);
  if (call.function == plan::Function::Reduce)
    return share(reduced(call, number, *arrays, elements, row_set, workspace));
  RowSet inner = row_set.pick(elements.owners);
  inner.set(variable_id(number), elements.values);
  if (call.function == plan::Function::Transform)
    return share(
        arrays_of(*arrays, elements, *as_variants(call.args.back(), inner, workspace), nullptr, workspace.arena));
  const ColumnVectorRef kept = evaluate(call.args.back(), inner, workspace);
  return share(arrays_of(*arrays, elements, *elements.values, kept.get(), workspace.arena));
}

}  // namespace firn::runtime
