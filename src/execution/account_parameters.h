#pragma once

#include <mutex>

#include "execution/parameters.h"
#include "storage/store.h"

namespace firn::execution {

/// The parameters that ALTER ACCOUNT has set, which each new session starts from. Safe to call from any thread.
class AccountParameters {
 public:
  explicit AccountParameters(storage::Store& store);

  [[nodiscard]] ParameterValues parameters() const;
  /// Applies all the options durably, or none if one is wrong.
  void alter(const sql::Options& options);

 private:
  storage::Store& store_;
  mutable std::mutex mutex_;
  ParameterValues parameters_;
};

}  // namespace firn::execution
