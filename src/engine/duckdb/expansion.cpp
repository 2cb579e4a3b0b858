#include "engine/duckdb/expansion.h"

#include <algorithm>

#include "plan/sharing.h"

namespace firn::engine::duck {

using namespace plan;

bool Expansion::needs_fence(const Column& column, const ExprRef& expr) {
  constexpr std::size_t kMostGrowth = 128;
  const std::size_t growth = growth_of(expr);
  if (expr->as<Call>() != nullptr && growth > kMostGrowth) return true;
  std::size_t terms = 0;
  contains(expr, [&](const Expr& /*part*/) { return ++terms > kMostGrowth; });
  if (growth + terms > 1) growth_[column.id] = growth + terms - 1;
  return false;
}

void Expansion::rename(const Columns& from, const Columns& to) {
  for (std::size_t i = 0; i < to.size(); ++i) {
    const auto found = growth_.find(from[i].id);
    if (found == growth_.end()) continue;
    const std::size_t growth = found->second;
    growth_[to[i].id] = std::max(growth_[to[i].id], growth);
  }
}

std::size_t Expansion::growth_of(const ExprRef& expr) const {
  if (const auto* column = expr->as<ColumnRef>()) {
    const auto found = growth_.find(column->id);
    return found != growth_.end() ? found->second : 0;
  }
  const auto* node = expr->as<Call>();
  std::size_t copies = node != nullptr && repeats_operand(*node) ? 2 : 1;
  std::size_t growth = 0;
  for (const ExprRef& part : children(*expr)) {
    growth += copies * growth_of(part);
    copies = 1;
  }
  return growth;
}

}  // namespace firn::engine::duck
