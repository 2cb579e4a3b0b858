// Parses the properties and triggers of a resource monitor.

#include <fmt/format.h>

#include "sql/grammar.h"

namespace firn::sql::grammar {

namespace {

Option triggers(Cursor& in) {
  Option option{"TRIGGERS", "", false, in.next().location};
  std::string words;
  for (bool more = true; more; more = in.accept(",") || in.at("ON")) {
    in.expect("ON");
    const std::size_t percent = in.whole_number();
    in.expect("PERCENT DO");
    if (!in.at_any("NOTIFY SUSPEND SUSPEND_IMMEDIATE"))
      throw in.unexpected("Expected NOTIFY, SUSPEND or SUSPEND_IMMEDIATE.");
    words += fmt::format("{}{} {}", words.empty() ? "" : " ", percent, in.next().value);
  }
  option.value = std::move(words);
  return option;
}

}  // namespace

void monitor_options(Cursor& in, Options& options) {
  for (;;) {
    create_options(in, options);
    if (in.at("TRIGGERS", 1)) in.accept_any("WITH ,");
    if (in.at("TRIGGERS")) {
      options.push_back(triggers(in));
    } else if (in.at("NOTRIGGERS")) {
      options.push_back({"TRIGGERS", std::nullopt, false, in.next().location});
    } else {
      return;
    }
  }
}

}  // namespace firn::sql::grammar
