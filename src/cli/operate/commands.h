// The commands with which dynamic tables are watched and made. Each throws if it cannot start.
#pragma once

#include "cli/options.h"

namespace firn::cli {

struct StatusRequest {
  /// An empty list means all tables. The tables upstream of the named ones are shown too.
  std::vector<std::string> tables;
  bool watch = false;
  /// The folder of baselines to compare with.
  std::optional<std::filesystem::path> baselines;
};

struct WaitRequest {
  std::vector<std::string> tables;
  std::optional<Duration> timeout;
};

/// The arguments of `firn create`. Whatever is left empty is recommended, or asked for.
struct CreateRequest {
  std::string name, query;
  std::filesystem::path query_file;
  std::string lag, mode, initialize;
  std::vector<std::string> notes;
  bool intermediate = false, replace = false, yes = false;
  std::optional<bool> wait;
  std::filesystem::path baselines;
};

Status run_status(const Options& options, const StatusRequest& request);
Status run_wait(const Options& options, const WaitRequest& request);
Status run_create(const Options& options, const CreateRequest& request);

}  // namespace firn::cli
