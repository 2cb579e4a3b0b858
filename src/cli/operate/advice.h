// Pure functions that decide what `firn create` recommends, and why.
#pragma once

#include "cli/operate/commands.h"
#include "introspection/health/survey.h"

namespace firn::cli {

struct Setting {
  /// The value as the statement has it, except that a lag is without its quotes.
  std::string value;
  std::string reason;
};

struct Configuration {
  Setting mode, lag, initialize, warehouse;
};

/// Returns the settings that `request` gives, and a recommendation for the rest. `warehouse` is as typed, and may be
/// empty. If `tracking` is false, change tracking stays off on some source.
Configuration recommend(const introspection::Survey& survey, const CreateRequest& request, const std::string& warehouse,
                        bool tracking);
/// Returns advice on the way that the query is written, and on its place in a pipeline.
std::vector<std::string> advice_on(const introspection::Survey& survey);
std::string create_statement(const introspection::Survey& survey, const Configuration& configuration,
                             std::string_view query);

/// Returns `DOWNSTREAM` or a duration in its usual words, or nothing if the text is neither.
std::optional<std::string> normal_lag(std::string_view text);

}  // namespace firn::cli
