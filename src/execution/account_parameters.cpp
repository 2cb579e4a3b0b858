#include "execution/account_parameters.h"

namespace firn::execution {
namespace {

constexpr const char* kRecordKind = "account_parameter";

}  // namespace

AccountParameters::AccountParameters(storage::Store& store) : store_(store) {
  for (const engine::Record& record : store.engine().records(kRecordKind))
    parameters_[record.key] = record.body.value_or("");
}

ParameterValues AccountParameters::parameters() const {
  const std::scoped_lock lock(mutex_);
  return parameters_;
}

void AccountParameters::alter(const sql::Options& options) {
  const std::scoped_lock lock(mutex_);
  ParameterValues changed = parameters_;
  for (const sql::Option& option : options) set_parameter(changed, option);
  store_.write_records([&](Instant /*time*/, std::vector<engine::Record>& records) {
    for (const sql::Option& option : options) {
      const auto found = changed.find(option.name);
      records.push_back(
          {kRecordKind, option.name, found == changed.end() ? std::nullopt : std::optional(found->second)});
    }
  });
  parameters_ = std::move(changed);
}

}  // namespace firn::execution
