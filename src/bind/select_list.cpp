#include "bind/select_list.h"

#include <algorithm>

#include "bind/limits.h"
#include "plan/sharing.h"
#include "plan/split.h"
#include "plan/traverse.h"

namespace firn::bind {

void SelectList::add(Item item) {
  check_columns(items_.size() + 1, item.location);
  outputs_.push_back(plan::Column::fresh(item.expr->type));
  inlined_.emplace_back();
  items_.push_back(std::move(item));
}

std::optional<std::size_t> SelectList::find(const sql::Name& name) const {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < items_.size(); ++i) {
    if (items_[i].name != name.last()) continue;
    if (found && !plan::equal(items_[*found].expr, items_[i].expr)) throw ambiguous_column(name);
    found = i;
  }
  return found;
}

plan::ExprRef SelectList::output(std::size_t item) const {
  const plan::ExprRef& expr = items_[item].expr;
  const bool trivial = expr->as<plan::ColumnRef>() != nullptr || expr->as<plan::Literal>() != nullptr;
  return trivial ? expr : plan::ref(outputs_[item]);
}

std::vector<std::size_t> SelectList::items_read(std::size_t item) const {
  std::vector<std::size_t> read;
  for (const plan::ColumnId id : plan::columns_read(items_[item].expr)) {
    // Fresh ids rise, so the outputs are in order.
    const auto found = std::ranges::lower_bound(outputs_, id, {}, &plan::Column::id);
    if (found != outputs_.end() && found->id == id) read.push_back(static_cast<std::size_t>(found - outputs_.begin()));
  }
  return read;
}

plan::ExprRef SelectList::inlined(std::size_t item) const {
  if (!inlined_[item]) {
    std::map<plan::ColumnId, plan::ExprRef> replacements;
    plan::Exprs aliases;
    for (const std::size_t earlier : items_read(item))
      replacements[outputs_[earlier].id] = aliases.emplace_back(inlined(earlier));
    const plan::ExprRef& expr = items_[item].expr;
    inlined_[item] = aliases.empty() ? expr : plan::bind_repeats(plan::replace_columns(expr, replacements), aliases);
    check_size(inlined_[item], items_[item].location);
  }
  return inlined_[item];
}

void SelectList::rewrite(const std::function<plan::ExprRef(const plan::ExprRef&, Location)>& rewrite) {
  plan::Exprs rewritten;
  for (std::size_t i = 0; i < items_.size(); ++i) rewritten.push_back(rewrite(inlined(i), items_[i].location));
  for (std::size_t i = 0; i < items_.size(); ++i) {
    // An item that is tall is read from its column again, so that it is planned once. Volatile parts that are
    // written alike may be different draws.
    std::vector<std::size_t> read = items_read(i);
    std::erase_if(read, [&](std::size_t item) {
      return plan::height_of(rewritten[item]) <= plan::kPieceHeight || plan::is_volatile(rewritten[item]);
    });
    items_[i].expr = plan::substitute(rewritten[i], [&](const plan::ExprRef& part) {
      const auto item =
          std::ranges::find_if(read, [&](std::size_t each) { return plan::equal(part, rewritten[each]); });
      return item != read.end() ? plan::ref(outputs_[*item]) : nullptr;
    });
  }
  inlined_ = std::move(rewritten);
}

plan::PlanRef SelectList::project(plan::PlanRef input) const {
  // An item that others read goes in a projection below theirs.
  std::vector<std::size_t> depths(items_.size());
  std::vector<bool> is_read(items_.size());
  for (std::size_t i = 0; i < items_.size(); ++i) {
    for (const std::size_t earlier : items_read(i)) {
      is_read[earlier] = true;
      depths[i] = std::max(depths[i], depths[earlier] + 1);
    }
  }
  check_steps(depths.empty() ? 0 : std::ranges::max(depths), "aliases of which each reads the one before");
  std::map<std::size_t, plan::Assignments> layers;
  plan::Assignments result;
  plan::ColumnSet passable = plan::ids_of(input->columns);
  for (std::size_t i = 0; i < items_.size(); ++i) {
    const plan::ExprRef& expr = items_[i].expr;
    const auto* source = expr->as<plan::ColumnRef>();
    if (is_read[i]) {
      layers[depths[i]].push_back({outputs_[i], expr});
      result.push_back({outputs_[i], plan::ref(outputs_[i])});
    } else if (source != nullptr && passable.erase(source->id) > 0) {
      result.push_back({{source->id, expr->type}, expr});
    } else {
      result.push_back({outputs_[i], expr});
    }
  }
  for (const auto& [depth, layer] : layers) input = plan::extend(input, layer);
  return plan::project(input, result);
}

}  // namespace firn::bind
