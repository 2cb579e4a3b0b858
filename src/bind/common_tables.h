#pragma once

#include <array>

#include "bind/binder.h"

namespace firn::bind {

/// A name that WITH defines. It is bound when it is first read, so one that is never read depends on nothing.
struct CommonTable {
  const sql::CommonTable* syntax = nullptr;
  const CommonTable* previous = nullptr;
  const Scope* outer = nullptr;
  bool declared_recursive = false;
  /// This is set where the name stands for a definition that is still being bound, and so cannot be read.
  bool is_unfinished = false;
  /// The bound definition that all uses share. The first is for uses outside a refresh boundary, the second for those
  /// inside.
  mutable std::array<Source, 2> shared;

  /// This is set where the name means the previous round of its own recursion.
  struct Recurrence {
    std::int64_t id = 0;
    NamedColumns columns;
    bool is_read = false;
  };
  Recurrence* recurrence = nullptr;
};

/// Returns the innermost CTE of this name, or null.
const CommonTable* find_common_table(const CommonTable* last, const sql::Name& name);
/// Binds one use of the CTE, under new column ids.
Source read_common_table(Binder& binder, const CommonTable& table);

}  // namespace firn::bind
