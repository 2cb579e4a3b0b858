#pragma once

#include <filesystem>
#include <fstream>
#include <map>

#include "refresh/history/history.h"

namespace firn::refresh {

/// The refreshes that have started and whose end is not yet stored, so that history can show those that a crash cut
/// short. It is a file that is never synced, which costs a refresh no commit, and outlasts the process but not a power
/// cut. A failure to write it is ignored. It is not thread-safe.
class StartedLog {
 public:
  /// If `directory` is empty, nothing is logged.
  explicit StartedLog(const std::filesystem::path& directory);

  /// Returns the refreshes that the last process left in the file.
  [[nodiscard]] std::vector<RefreshRecord> left_over() const;
  void add(const RefreshRecord& record);
  void note_end(const RefreshRecord& record);
  /// Returns the query ids of the refreshes that have ended.
  [[nodiscard]] std::vector<std::string> ended() const;
  void forget(const std::vector<std::string>& query_ids);

 private:
  struct Entry {
    std::string line;
    bool ended = false;
  };

  std::filesystem::path path_;
  std::ofstream file_;
  std::map<std::string, Entry> entries_;
};

}  // namespace firn::refresh
