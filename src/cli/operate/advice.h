// What `firn create` recommends, and why. Pure functions.
#pragma once

#include "cli/operate/commands.h"
#include "introspection/survey.h"

namespace firn::cli {

struct Setting {
  /// As the statement has it, but a lag is without its quotes.
  std::string value;
  std::string reason;
};

struct Configuration {
  Setting mode, lag, initialize, warehouse;
};

/// What `request` gives, and a recommendation for the rest. `warehouse` is as typed, and may be empty.
/// Without `tracking`, change tracking stays off on some source.
Configuration recommend(const introspection::Survey& survey, const CreateRequest& request, const std::string& warehouse,
                        bool tracking);
/// On the way that the query is written, and its place in a pipeline.
std::vector<std::string> advice_on(const introspection::Survey& survey);
std::string create_statement(const introspection::Survey& survey, const Configuration& configuration,
                             std::string_view query);

/// `DOWNSTREAM`, or a duration in its usual words. Empty if it is neither.
std::optional<std::string> normal_lag(std::string_view text);

}  // namespace firn::cli
