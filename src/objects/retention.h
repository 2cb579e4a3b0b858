#pragma once

#include "catalog/object.h"
#include "execution/options.h"

// The options that say how long history is kept.
namespace firn::objects {

inline constexpr int kLongestRetentionDays = 90;

/// Applies one of the two options that say how long the history of a database, schema or table is kept. Returns
/// whether the option was one of them.
template <class Kind>
bool apply_retention_option(Kind& object, const sql::Option& option) {
  if (option.name == "DATA_RETENTION_TIME_IN_DAYS") {
    object.sets_retention = option.value.has_value();
    object.retention_days = execution::number_of(option, 0, object.transient ? 1 : kLongestRetentionDays, 1);
  } else if (option.name == "MAX_DATA_EXTENSION_TIME_IN_DAYS") {
    object.sets_extension = option.value.has_value();
    object.max_extension_days = execution::number_of(option, 0, kLongestRetentionDays, catalog::kDefaultExtensionDays);
  } else {
    return false;
  }
  return true;
}

}  // namespace firn::objects
