#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/column_store.h"
#include "engine/duckdb/exchange.h"
#include "engine/duckdb/tables.h"

namespace firn::engine::duck {

/// Prints the scans of one transaction. Each reads what DuckDB has, with the changes that are not yet merged laid over
/// it, so a query never waits for a merge and never writes.
class Scans {
 public:
  Scans(const Tables& tables, OverlaySource overlays) : tables_(tables), source_(std::move(overlays)) {}

  /// Returns the SELECT of a scan's row versions, or nothing if there can be none. It is valid while this object lives.
  std::optional<std::string> print(const plan::PlanRef& scan);
  /// Must be called when the transaction has come to see more of the log merged.
  void forget_overlays() { overlays_.clear(); }

 private:
  struct Laid {
    Overlay overlay;
    Offer offer;
  };

  const Tables& tables_;
  OverlaySource source_;
  std::map<plan::PlanRef, Laid> overlays_;
};

}  // namespace firn::engine::duck
