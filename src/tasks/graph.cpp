#include "tasks/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace firn::tasks {

using catalog::Task;

namespace {

/// Adds the task to `order` after all that lead to it.
void add_in_order(const catalog::Catalog& catalog, const Task& task, std::set<ObjectId>& seen,
                  std::vector<const Task*>& order) {
  if (!seen.insert(task.id).second) return;
  for (const Task* earlier : predecessors(catalog, task)) add_in_order(catalog, *earlier, seen, order);
  order.push_back(&task);
}

bool follows(const Task& task, ObjectId other) { return std::ranges::find(task.after, other) != task.after.end(); }

}  // namespace

std::vector<const Task*> predecessors(const catalog::Catalog& catalog, const Task& task) {
  std::vector<const Task*> found;
  for (const ObjectId id : task.after) {
    if (const auto* earlier = catalog.get<Task>(id)) found.push_back(earlier);
  }
  return found;
}

std::vector<const Task*> roots_of(const catalog::Catalog& catalog, const Task& task) {
  std::set<ObjectId> seen;
  std::vector<const Task*> order;
  add_in_order(catalog, task, seen, order);
  if (std::ranges::any_of(order, [&](const Task* earlier) { return follows(*earlier, task.id); })) {
    throw compilation_error(errc::kInvalidValue, fmt::format("Task '{}' would come after itself.", task.name));
  }
  std::erase_if(order, [&](const Task* earlier) { return !predecessors(catalog, *earlier).empty(); });
  return order;
}

std::vector<const Task*> with_followers(const catalog::Catalog& catalog, const Task& task) {
  const std::vector<const Task*> all = catalog.all<Task>();
  std::set<ObjectId> seen;
  std::vector<const Task*> order;
  for (const Task* each : all) add_in_order(catalog, *each, seen, order);
  std::vector<const Task*> found{&task};
  for (const Task* each : order) {
    if (std::ranges::any_of(found, [&](const Task* earlier) { return follows(*each, earlier->id); }))
      found.push_back(each);
  }
  std::ranges::copy_if(all, std::back_inserter(found), [&](const Task* each) { return each->finalizes == task.id; });
  return found;
}

}  // namespace firn::tasks
