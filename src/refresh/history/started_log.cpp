#include "refresh/history/started_log.h"

#include "refresh/history/records.h"

namespace firn::refresh {

StartedLog::StartedLog(const std::filesystem::path& directory)
    : path_(directory.empty() ? directory : directory / "REFRESHING") {
  std::ifstream old(path_);
  for (std::string line; std::getline(old, line);) {
    if (const std::optional<RefreshSeries> series = parse_series(line)) entries_[series->first.query_id] = {line, true};
  }
}

std::vector<RefreshRecord> StartedLog::left_over() const {
  std::vector<RefreshRecord> records;
  for (const auto& [id, entry] : entries_) {
    if (std::optional<RefreshSeries> series = parse_series(entry.line)) records.push_back(std::move(series->first));
  }
  return records;
}

void StartedLog::add(const RefreshRecord& record) {
  if (path_.empty()) return;
  if (!file_.is_open() || !file_) file_ = std::ofstream(path_, std::ios::app);
  // The line break comes first, in case the last line was only partly written.
  file_ << '\n' << (entries_[record.query_id].line = to_record(RefreshSeries{record}).body.value_or("")) << std::flush;
}

void StartedLog::note_end(const RefreshRecord& record) {
  if (const auto found = entries_.find(record.query_id); found != entries_.end()) found->second.ended = true;
}

std::vector<std::string> StartedLog::ended() const {
  std::vector<std::string> query_ids;
  for (const auto& [id, entry] : entries_) {
    if (entry.ended) query_ids.push_back(id);
  }
  return query_ids;
}

void StartedLog::forget(const std::vector<std::string>& query_ids) {
  if (query_ids.empty()) return;
  for (const std::string& id : query_ids) entries_.erase(id);
  file_.close();
  std::error_code ignored;
  if (entries_.empty()) return void(std::filesystem::remove(path_, ignored));
  const std::filesystem::path draft = path_.string() + ".new";
  std::ofstream rest(draft);
  for (const auto& [id, entry] : entries_) rest << '\n' << entry.line;
  if (rest.flush()) std::filesystem::rename(draft, path_, ignored);
}

}  // namespace firn::refresh
