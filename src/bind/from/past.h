#pragma once

// The interface through which the binder reads Time Travel, CHANGES and streams.

#include <optional>
#include <string_view>

#include "catalog/objects.h"
#include "plan/plan.h"

namespace firn::bind {

/// An instant to read at.
struct Moment {
  Instant time;
  /// Whether a stream keeps it readable beyond the retention period.
  bool held = false;
};

/// Earlier states of tables, and the changes between them. Each function takes the plan of a table or view as it is
/// now, and throws if the history that it needs is gone. A change has that plan's columns, and then whether the row is
/// inserted, whether it is half of an update, and a text that names it.
class Past {
 public:
  virtual ~Past() = default;
  [[nodiscard]] virtual Instant now() const = 0;
  /// Returns when a statement committed, or with `before` the instant before. If it wrote nothing, returns when it
  /// ended.
  [[nodiscard]] virtual Instant end_of(std::string_view query_id, bool before) const = 0;
  [[nodiscard]] virtual Instant offset_of(const catalog::Relation& stream) const = 0;

  virtual plan::PlanRef rows_at(const plan::PlanRef& rows, Moment moment) = 0;
  virtual plan::PlanRef changes(const plan::PlanRef& rows, Moment from, Moment to, bool append_only) = 0;
  virtual plan::PlanRef unread_changes(const plan::PlanRef& rows, const catalog::Relation& stream) = 0;
};

/// Returns the error of a stream that can never be read again.
Error stale_stream(const catalog::Relation& stream, std::string_view cause);

}  // namespace firn::bind
