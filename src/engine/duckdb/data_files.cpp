#include "engine/duckdb/data_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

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

Error lost(const fs::path& data) { return DataFiles::damaged(data, fs::exists(data) ? "is truncated" : "is missing"); }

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

std::uintmax_t DataFiles::log_bytes() const { return size_or_zero(log_); }

void DataFiles::require_data() const {
  std::error_code unknown;
  if (!data_.empty() && !fs::exists(data_, unknown) && !unknown) throw damaged(data_, "is missing");
}

bool DataFiles::cut_log(std::uintmax_t bytes) const {
  if (!fs::exists(log_)) return true;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(log_.c_str(), "r+e"), std::fclose);
  return file && (log_bytes() <= bytes || ftruncate(fileno(file.get()), static_cast<off_t>(bytes)) == 0) &&
         fsync(fileno(file.get())) == 0;
}

void DataFiles::check_commit_marker(std::int64_t last_record) const {
  std::int64_t marked = 0;
  if (!(std::ifstream(marker_) >> marked) || marked <= last_record) return;
  const std::string how = fmt::format(
      "lacks commits that were made, so it is truncated, damaged or out of date. To open the directory without them, "
      "remove '{}'",
      marker_.string());
  throw damaged(fs::exists(log_) ? log_ : data_,
                fs::exists(log_) ? how : fmt::format("has lost its log '{}', or {}", log_.filename().string(), how));
}

void DataFiles::write_commit_marker(std::int64_t last_record) {
  if (marker_.empty()) return;
  if (!open_marker_) open_marker_.reset(std::fopen(marker_.c_str(), fs::exists(marker_) ? "r+e" : "we"));
  const std::string text = fmt::format("{:<19}\n", last_record);
  // If this write fails, the marker lags behind the files, which is harmless.
  if (open_marker_) std::ignore = pwrite(fileno(open_marker_.get()), text.data(), text.size(), 0);
}

Error DataFiles::damaged(const fs::path& file, std::string_view how) {
  return {errc::kResource,
          fmt::format("The data file '{}' {}. Firn will not write to it. Restore the directory from a backup.",
                      file.string(), how)};
}

}  // namespace firn::engine::duck

void firn::engine::require_stored_files(const std::filesystem::path& directory) {
  const std::filesystem::path data = directory / duck::kDataFile;
  if (duck::size_or_zero(data) < duck::DataFiles::kHeaderBytes) throw duck::lost(data);
}
