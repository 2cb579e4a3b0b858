#pragma once

// Describes how a dynamic table is refreshed, for EXPLAIN.

#include <functional>
#include <string>

#include "delta/stage.h"

namespace firn::delta {

/// One operator of a refresh stage, and what it does when its input changes.
struct Step {
  /// Stages count from 1, and the last is the dynamic table itself.
  std::size_t stage = 0;
  /// How far the operator is below the top one of its stage.
  std::size_t depth = 0;
  std::string operation;
  std::string on_change;
};

struct InputNames {
  std::function<std::string(ObjectId)> table;
  std::function<std::string(ObjectId, FieldId)> field;
};

/// Lists each stage's operators from the top down. The text of one that reads all of an input says "everything" if it
/// always does so, and "whole" if only some changes cause that.
std::vector<Step> explain(const Stages& stages, const InputNames& names);

}  // namespace firn::delta
