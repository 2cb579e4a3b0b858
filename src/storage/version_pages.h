// A table that is written often has very many versions. Stretches of its older ones are stored together as pages, and
// read only by Time Travel or by a reader that is far behind. So they cost neither memory nor time on opening.
#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "engine/engine.h"
#include "storage/version.h"

namespace firn::storage {

/// A page has the versions between two that stay in the ledger. It is known by the table and the time of the earlier
/// one.
using PageId = std::pair<ObjectId, Instant>;

inline PageId page_after(const Version& version) { return {version.table, version.committed}; }

/// It is safe to call from any thread.
class VersionPages {
 public:
  explicit VersionPages(engine::Engine& engine) : engine_(engine) {}

  [[nodiscard]] std::set<PageId> stored() const;
  /// Returns a page's versions, oldest first, or none if it has been removed.
  std::shared_ptr<const std::vector<Version>> read(const PageId& page);
  /// Returns when a statement's writes were committed, if they made one of the page's versions.
  std::optional<Instant> commit_of(const PageId& page, std::string_view query_id);

  /// Adds the records that make a page of all these versions but the first and the last.
  static void store(const std::vector<Version>& stretch, std::vector<engine::Record>& records);
  static void remove(const PageId& page, std::vector<engine::Record>& records);

 private:
  [[nodiscard]] std::string text_of(const PageId& page) const;

  engine::Engine& engine_;
  std::mutex mutex_;
  PageId last_id_;
  std::shared_ptr<const std::vector<Version>> last_read_;
};

}  // namespace firn::storage
