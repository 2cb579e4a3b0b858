// `firn move`: it moves a data directory from the embedded engine to a cluster.
#include <fmt/core.h>

#include "base/count_text.h"
#include "cli/options.h"
#include "cli/output.h"
#include "session/move.h"

namespace firn::cli {

Status run_move(const Options& options) {
  if (options.instance.engine.empty() || options.instance.engine == engine::kEmbedded || !options.url.empty() ||
      options.instance.directory.empty())
    throw Error(errc::kInvalidValue, "Name a data directory with --data, and the cluster to move it to with --engine.");
  const std::int64_t tables = session::move_to_cluster(for_looking(options).instance, {});
  const std::string status = fmt::format("Moved {} to {}.", count_text(tables, "table"), options.instance.engine);
  print_result({execution::Result::Kind::Status, {{"status", Type::varchar()}}, {{status}}}, options.format);
  return Status::Success;
}

}  // namespace firn::cli
