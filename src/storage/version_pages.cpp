#include "storage/version_pages.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <span>

#include "base/strings.h"
#include "storage/records.h"

namespace firn::storage {
namespace {

/// This kind lists the pages. Each page is also a kind of its own, so that reading one reads no other.
constexpr const char* kPageList = "version_page";

std::string key_of(const PageId& page) {
  return fmt::format("{}@{}", raw(page.first), page.second.time_since_epoch().count());
}
std::string kind_of(const PageId& page) { return "versions:" + key_of(page); }

std::size_t checked_size(std::size_t size) {
  if (ZSTD_isError(size) != 0) throw internal_error(ZSTD_getErrorName(size));
  return size;
}

}  // namespace

std::set<PageId> VersionPages::stored() const {
  std::set<PageId> pages;
  for (const Record& record : engine_.records(kPageList)) {
    pages.emplace(ObjectId{std::stoll(record.key)}, Duration(std::stoll(record.key.substr(record.key.find('@') + 1))));
  }
  return pages;
}

std::string VersionPages::text_of(const PageId& page) const {
  std::string text;
  for (const Record& record : engine_.records(kind_of(page))) {
    const std::string& packed = record.body.value();
    text.resize(ZSTD_getFrameContentSize(packed.data(), packed.size()));
    checked_size(ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()));
  }
  return text;
}

std::shared_ptr<const std::vector<Version>> VersionPages::read(const PageId& page) {
  const std::scoped_lock lock(mutex_);
  if (last_read_ && last_id_ == page) return last_read_;
  const std::string text = text_of(page);
  std::vector<Version> versions;
  for (const std::string_view line : split_text(text, "\n")) {
    if (!line.empty()) versions.push_back(parse_version(line));
  }
  last_id_ = page;
  return last_read_ = std::make_shared<const std::vector<Version>>(std::move(versions));
}

std::optional<Instant> VersionPages::commit_of(const PageId& page, std::string_view query_id) {
  if (text_of(page).find(query_id) == std::string::npos) return std::nullopt;
  const auto versions = read(page);
  const auto found = std::ranges::find_if(*versions, [&](const Version& each) { return each.was_made_by(query_id); });
  return found == versions->end() ? std::nullopt : std::optional(found->committed);
}

void VersionPages::store(const std::vector<Version>& stretch, std::vector<Record>& records) {
  std::string text;
  for (const Version& version : std::span(stretch).subspan(1, stretch.size() - 2)) {
    Record record = to_record(version);
    text += record.body.value() + '\n';
    records.push_back(removal(std::move(record)));
  }
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(checked_size(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1)));
  records.push_back({kPageList, key_of(page_after(stretch.front())), ""});
  records.push_back({kind_of(page_after(stretch.front())), "", std::move(packed)});
}

void VersionPages::remove(const PageId& page, std::vector<Record>& records) {
  records.push_back({kPageList, key_of(page)});
  records.push_back({kind_of(page), ""});
}

}  // namespace firn::storage
