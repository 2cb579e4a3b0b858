// How far a statement may grow as its views, functions and aliases are written out. docs/limits.md states the limits.
// Everything here throws past its limit, so that later passes can recurse over a plan and walk all of it.
#pragma once

#include <unordered_map>

#include "plan/plan.h"

namespace firn::bind {

/// What one statement has used so far.
class Growth {
 public:
  /// Counts one level of the binder's recursion, for as long as it lives.
  class Level {
   public:
    Level(Growth& growth, Location location);
    ~Level() { --growth_.levels_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    Growth& growth_;
  };

  /// Counts a table, view, subquery or the like in FROM.
  void add_source(Location location);
  void check_depth(const plan::PlanRef& plan);

 private:
  std::size_t depth_of(const plan::PlanRef& plan);
  std::size_t depth_of(const plan::Expr& expr);

  std::size_t levels_ = 0, terms_ = 0, sources_ = 0;
  std::unordered_map<plan::PlanRef, std::size_t> depths_;
};

void check_size(const plan::ExprRef& expr, Location location);
void check_columns(std::size_t count, Location location);
/// Limits a series of steps in which each carries the columns of all before it. `what` names them, in the plural.
void check_steps(std::size_t count, std::string_view what);
void check_grouping(std::size_t sets, std::size_t keys, Location location);

}  // namespace firn::bind
