#include "log/commit_marker.h"

#include <fmt/core.h>

#include <fstream>

namespace firn::log {

std::optional<Position> CommitMarker::read() const {
  std::ifstream file(path_);
  if (!file) return std::nullopt;
  Position position = 0;
  file >> position;
  return position;
}

void CommitMarker::write(Position position) {
  try {
    if (!file_) file_.emplace(path_, File::Mode::Write);
    file_->write_at(0, fmt::format("{:<19}\n", position));
  } catch (const Error&) {
    return;  // The marker then lags behind the log, which is harmless.
  }
}

Error CommitMarker::lacks_commits(const std::filesystem::path& file) const {
  return damaged_file(file,
                      fmt::format("lacks commits that were made, so it is {}. To open the directory without them, "
                                  "remove '{}'",
                                  exists(file) ? "truncated, damaged or out of date" : "missing", path_.string()));
}

}  // namespace firn::log
