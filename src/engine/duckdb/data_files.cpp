#include "engine/duckdb/data_files.h"

#include <fmt/core.h>

#include "base/file.h"
#include "engine/stored_files.h"

namespace firn::engine::duck {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDataFile = "data.db";

std::uintmax_t size_or_zero(const fs::path& path) {
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(path, missing);
  return missing ? 0 : size;
}

Error lost(const fs::path& data) { return damaged_file(data, fs::exists(data) ? "is truncated" : "is missing"); }

}  // namespace

DataFiles::DataFiles(const fs::path& directory) {
  if (directory.empty()) return;
  data_ = directory / kDataFile;
  log_ = directory / "data.db.wal";
  marker_ = directory / "COMMITTED";
  if (size_or_zero(data_) >= kHeaderBytes) return;
  if (fs::exists(marker_) || fs::exists(log_)) throw lost(data_);
  // The database's creation was cut short.
  std::error_code reported_on_opening;
  fs::remove(data_, reported_on_opening);
}

std::uintmax_t DataFiles::data_bytes() const { return size_or_zero(data_); }
std::uintmax_t DataFiles::log_bytes() const { return size_or_zero(log_); }

void DataFiles::require_data() const {
  std::error_code unknown;
  if (!data_.empty() && !fs::exists(data_, unknown) && !unknown) throw damaged_file(data_, "is missing");
}

bool DataFiles::cut_log(std::uintmax_t bytes) const {
  if (!fs::exists(log_)) return true;
  try {
    const File file(log_, File::Mode::Write);
    if (file.size() > bytes) file.truncate(bytes);
    file.sync();
    return true;
  } catch (const Error&) {
    return false;
  }
}

Error DataFiles::lacks_commits() const {
  std::string how = "lacks commits that were made, so it is truncated, damaged or out of date";
  if (has_commit_marker()) how += fmt::format(". To open the directory without them, remove '{}'", marker_.string());
  return fs::exists(log_)
             ? damaged_file(log_, how)
             : damaged_file(data_, fmt::format("has lost its log '{}', or {}", log_.filename().string(), how));
}

}  // namespace firn::engine::duck

void firn::engine::require_stored_files(const std::filesystem::path& directory) {
  const std::filesystem::path data = directory / duck::kDataFile;
  if (duck::size_or_zero(data) < duck::DataFiles::kHeaderBytes) throw duck::lost(data);
}
