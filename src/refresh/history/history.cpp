#include "refresh/history/history.h"

namespace firn::refresh {

const char* name_of(RefreshState state) {
  switch (state) {
    case RefreshState::Scheduled:
      return "SCHEDULED";
    case RefreshState::Executing:
      return "EXECUTING";
    case RefreshState::Succeeded:
      return "SUCCEEDED";
    case RefreshState::Failed:
      return "FAILED";
    case RefreshState::Cancelled:
      return "CANCELLED";
    case RefreshState::UpstreamFailed:
      return "UPSTREAM_FAILED";
    case RefreshState::Skipped:
      break;
  }
  return "SKIPPED";
}

const char* name_of(RefreshAction action) {
  switch (action) {
    case RefreshAction::NoData:
      return "NO_DATA";
    case RefreshAction::Incremental:
      return "INCREMENTAL";
    case RefreshAction::Full:
      return "FULL";
    case RefreshAction::Reinitialize:
      return "REINITIALIZE";
    case RefreshAction::CustomIncremental:
      return "CUSTOM_INCREMENTAL";
    case RefreshAction::None:
      break;
  }
  return "";
}

const char* name_of(RefreshTrigger trigger) {
  switch (trigger) {
    case RefreshTrigger::Manual:
      return "MANUAL";
    case RefreshTrigger::Creation:
      return "CREATION";
    case RefreshTrigger::Scheduled:
      break;
  }
  return "SCHEDULED";
}

}  // namespace firn::refresh
