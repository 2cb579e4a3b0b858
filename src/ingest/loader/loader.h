// The loader behind `firn load`, which detects each file's format, layout and column types.
//
// A load first trusts a sample of each file, and lets the engine read at full speed under conversions that refuse
// whatever the sample did not foresee. If that fails, it reads the files itself, to find the fault or the right types.
#pragma once

#include <string>
#include <vector>

#include "ingest/loader/inputs.h"
#include "ingest/loader/load_request.h"
#include "ingest/loader/load_target.h"

namespace firn::ingest::loader {

struct LoadOutcome {
  LoadResult result;
  /// Sentences for the user about how the files were read. Each begins with its file's name.
  std::vector<std::string> notes;
};

/// Loads all the files, or throws and loads none.
LoadOutcome load_files(const LoadRequest& request, const LoadTarget& target, const LoadClient& client);

}  // namespace firn::ingest::loader
