// `firn status`: it prints or watches the health of dynamic tables.
#include <unistd.h>

#include <cstdlib>

#include "cli/attachment.h"
#include "cli/operate/baseline.h"
#include "cli/operate/commands.h"
#include "cli/operate/health_text.h"
#include "cli/output.h"
#include "types/value_text.h"

namespace firn::cli {
namespace {

/// The interval is longer than link::kPause, so that a watching guest does not keep its host from exiting.
constexpr std::chrono::seconds kInterval{2};

bool on_terminal() { return isatty(STDOUT_FILENO) != 0; }

void show(const introspection::Health& health, Format format) {
  switch (format) {
    case Format::Table:
      return print_text(tree_text(health, on_terminal() && std::getenv("NO_COLOR") == nullptr));
    case Format::Csv:
      return print_result(health_rows(health), format);
    case Format::Json:
      return print_text(json_text(health));
    case Format::Mermaid:
      return print_text(mermaid_text(health));
  }
}

}  // namespace

Status run_status(const Options& options, const StatusRequest& request) {
  Attachment firn(for_looking(options));
  if (request.watch) firn.keep_attached();
  for (;;) {
    const introspection::Health health =
        firn.perform(introspection::HealthQuestion{request.tables, true, request.baselines.has_value()}).health;
    if (request.watch && options.format == Format::Table)
      print_text((on_terminal() ? "\x1b[H\x1b[2J" : "\n") + instant_text(health.now) + "\n\n");
    if (request.baselines) {
      print_result(Baselines(*request.baselines, options).compare(health, request.tables.empty()), options.format);
    } else {
      show(health, options.format);
    }
    if (!request.watch || !firn.supervisor().sleep(kInterval))
      return is_healthy(health) ? Status::Success : Status::Failure;
  }
}

}  // namespace firn::cli
