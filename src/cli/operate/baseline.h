#pragma once

#include <filesystem>

#include "cli/options.h"
#include "introspection/health/health.h"

namespace firn::cli {

/// What is known of a table besides its health.
struct Creation {
  std::string initialize, verification;
  std::vector<std::string> notes, choices;
};

/// The Markdown files that `firn create` keeps for one data directory or server: one for each table, and one for the
/// connection. People may add to them.
class Baselines {
 public:
  Baselines(const std::filesystem::path& root, const Options& options);

  /// Throws unless files can be written, so that this is known before a table is created.
  void prepare() const;
  /// Writes the table's baseline and the connection's file, and returns their paths. `all` must have figures, and must
  /// include the table.
  [[nodiscard]] std::vector<std::filesystem::path> record(const introspection::Health& all,
                                                          const introspection::TableHealth& table,
                                                          const Creation& creation) const;
  /// Returns a row for each figure of each table. With `whole`, `health` has every table, and a baseline without a
  /// table is reported.
  [[nodiscard]] execution::Result compare(const introspection::Health& health, bool whole) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(const introspection::TableHealth& table) const;

  std::string connection_;
  std::filesystem::path folder_;
};

}  // namespace firn::cli
