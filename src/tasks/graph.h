#pragma once

#include <vector>

#include "catalog/catalog.h"

// Which tasks come after which.
namespace firn::tasks {

inline bool is_root(const catalog::Task& task) { return task.after.empty() && task.finalizes == ObjectId{}; }
/// Returns the task's predecessors that have not been dropped.
std::vector<const catalog::Task*> predecessors(const catalog::Catalog& catalog, const catalog::Task& task);
/// Returns the tasks without a predecessor that lead to this one. Throws if it comes after itself.
std::vector<const catalog::Task*> roots_of(const catalog::Catalog& catalog, const catalog::Task& task);
/// Returns the task and all that come after it, each after its predecessors, and then its finalizer.
std::vector<const catalog::Task*> with_followers(const catalog::Catalog& catalog, const catalog::Task& task);

}  // namespace firn::tasks
